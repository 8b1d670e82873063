//go:build unix

package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"
)

// streams are a command's standard input, output and error. A confined command gets only pipes, since it could read
// a terminal's keys, or open a file again with other rights.
type streams struct {
	files   [3]*os.File
	lent    []*os.File // those of files that were opened here
	source  io.Reader
	input   *os.File // where source is copied to
	outputs []*os.File
	copying errgroup.Group
}

func openStreams(command Command, anyFile bool) (*streams, error) {
	s := &streams{}
	err := s.open(command, anyFile)
	if err != nil {
		closeFiles(s.lent)
		_ = s.wait()
		return nil, err
	}
	return s, nil
}

func (s *streams) open(command Command, anyFile bool) error {
	var err error
	s.files[0], err = s.openInput(command.Stdin, anyFile)
	if err != nil {
		return err
	}
	s.files[1], err = s.openOutput(command.Stdout, anyFile)
	if err != nil {
		return err
	}
	if reflect.ValueOf(command.Stdout).Comparable() && command.Stdout == command.Stderr {
		s.files[2] = s.files[1]
		return nil
	}
	s.files[2], err = s.openOutput(command.Stderr, anyFile)
	return err
}

func (s *streams) openInput(source io.Reader, anyFile bool) (*os.File, error) {
	file, isFile := source.(*os.File)
	if isFile && (anyFile || isPipe(file)) {
		return file, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.lent = append(s.lent, reader)
	s.source, s.input = source, writer
	return reader, nil
}

func (s *streams) openOutput(sink io.Writer, anyFile bool) (*os.File, error) {
	file, isFile := sink.(*os.File)
	if isFile && anyFile {
		return file, nil
	}
	if sink == nil {
		sink = io.Discard
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.lent = append(s.lent, writer)
	s.outputs = append(s.outputs, reader)
	s.copying.Go(func() error { return drain(sink, reader) })
	return writer, nil
}

// lastWords is how long a pipe may stay silent and open after the command has ended. Only a process that cannot be
// killed, such as one under sudo, holds it that long.
const lastWords = time.Second

func drain(sink io.Writer, pipe *os.File) error {
	defer pipe.Close()
	_, err := io.Copy(sink, pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	// The deadline may have passed because the sink is slow, so take what the pipe still holds.
	_ = pipe.SetReadDeadline(time.Now().Add(lastWords))
	rest, _ := io.ReadAll(io.LimitReader(pipe, 1<<20))
	_, err = sink.Write(rest)
	return err
}

// feed starts copying the input. Nothing waits for that, since a read of the source may never return.
func (s *streams) feed() {
	if s.input == nil {
		return
	}
	go func() {
		if s.source != nil {
			_, _ = io.Copy(s.input, s.source)
		}
		_ = s.input.Close()
	}()
}

func (s *streams) wait() error {
	if s.input != nil {
		_ = s.input.Close()
	}
	for _, output := range s.outputs {
		_ = output.SetReadDeadline(time.Now().Add(lastWords))
	}
	return s.copying.Wait()
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}
