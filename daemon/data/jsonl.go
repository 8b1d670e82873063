package data

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"delta/protocol"
)

// EachLine calls each for every line that is not blank, and puts the line's number on its error. The text is UTF-8, or what
// its byte-order mark says.
func EachLine(from io.Reader, mostBytes int, each func(number int, line []byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), mostBytes)
	number := 1
	for ; lines.Scan() && lines.Err() == nil; number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := each(number, line); err != nil {
				return atLine(number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return protocol.TooLarge.Errorf("line %d is longer than the limit of %d bytes", number, mostBytes)
	}
	return lines.Err()
}

func atLine(number int, err error) error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal.Code.Errorf("line %d: %s", number, refusal.Message)
	}
	return err
}

// A transfer may take any time, but must not stand still for longer than this.
const stallTimeout = time.Minute

// Transfer is the body of a long request and of its answer.
type Transfer struct {
	w       http.ResponseWriter
	body    io.Reader
	control *http.ResponseController
}

// NewTransfer replaces the server's deadlines for a whole request with one for each read and write.
func NewTransfer(w http.ResponseWriter, body io.Reader) Transfer {
	w.Header().Set("Content-Type", "application/jsonl")
	w.Header().Set("Cache-Control", "no-store")
	t := Transfer{w, body, http.NewResponseController(w)}
	_ = t.control.SetReadDeadline(time.Time{}) // a connection that is gone fails the next read or write
	return t
}

func (t Transfer) Read(into []byte) (int, error) {
	if err := t.control.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	// A deadline that stayed would cancel the request's context once the body has been read.
	defer func() { _ = t.control.SetReadDeadline(time.Time{}) }()
	return t.body.Read(into)
}

// Write sends at once.
func (t Transfer) Write(data []byte) (int, error) {
	if err := t.control.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	n, err := t.w.Write(data)
	return n, errors.Join(err, t.control.Flush())
}
