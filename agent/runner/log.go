package runner

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"delta/protocol"
)

const (
	sendEvery = 500 * time.Millisecond
	// Beyond maxUnsent, a command that prints faster than the daemon stores has to wait.
	maxUnsent = 32 << 20
	// recentBytes is more than the console or a handoff note shows.
	recentBytes = 8 << 10
)

// runLog sends what a run prints to the daemon: all of it to be stored, and its last lines to be shown live.
type runLog struct {
	daemon  protocol.Invoker
	patient protocol.Invoker
	run     protocol.RunRef
	fence   protocol.Fence

	mu     sync.Mutex
	room   sync.Cond
	unsent bytes.Buffer
	recent string // the end of what has been taken from unsent, made readable
	grown  chan struct{}
	full   chan struct{} // a whole piece is unsent

	sending sync.Mutex
	pieces  int
}

func newRunLog(site *Site, run protocol.RunRef, fence protocol.Fence) *runLog {
	l := &runLog{daemon: site.Daemon, patient: site.patient, run: run, fence: fence, grown: make(chan struct{}, 1), full: make(chan struct{}, 1)}
	l.room.L = &l.mu
	return l
}

func (l *runLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.unsent.Len() > maxUnsent {
		l.room.Wait()
	}
	l.unsent.Write(p)
	nudge(l.grown)
	if l.unsent.Len() >= protocol.MaxLogPiece {
		nudge(l.full)
	}
	return len(p), nil
}

func nudge(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

// note adds a line of the runner's own.
func (l *runLog) note(line string) {
	_, _ = l.Write([]byte("deltad: " + line + "\n")) // it never fails
}

// follow sends the log as it grows, until stop is closed.
func (l *runLog) follow(ctx context.Context, stop <-chan struct{}) {
	for {
		select {
		case <-l.grown:
		case <-stop:
			return
		}
		l.send(ctx, false)
		l.show(ctx)
		select {
		case <-time.After(sendEvery):
		case <-l.full:
		case <-stop:
			return
		}
	}
}

// flush sends all that has been written.
func (l *runLog) flush(ctx context.Context) { l.send(ctx, true) }

func (l *runLog) send(ctx context.Context, all bool) {
	l.sending.Lock()
	defer l.sending.Unlock()
	// One part is masked while the daemon stores the one before.
	parts := make(chan string)
	go func() {
		defer close(parts)
		for {
			text, more := l.take(all)
			parts <- text
			if !more {
				return
			}
		}
	}()
	for text := range parts {
		l.store(ctx, text)
	}
}

func (l *runLog) store(ctx context.Context, text string) {
	for text != "" {
		size := cutPoint(text, protocol.MaxLogPiece)
		_, err := protocol.RunsAppendLog.Call(ctx, l.patient, protocol.LogPiece{RunRef: l.run, Piece: l.pieces + 1, Text: text[:size]})
		if err == nil { // otherwise it was refused for good, and must not hold up the command
			l.pieces++
		}
		text = text[size:]
	}
}

// take returns the next part of the log, made readable, and whether enough is left to send at once.
func (l *runLog) take(all bool) (text string, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	size := l.unsent.Len()
	if size > protocol.MaxLogPiece || !all {
		size = maskable(l.unsent.Bytes()[:min(size, protocol.MaxLogPiece)])
	}
	text = readable(string(l.unsent.Next(size)))
	l.recent = lastBytes(l.recent+lastBytes(text, recentBytes), recentBytes)
	l.room.Broadcast()
	return text, l.unsent.Len() >= protocol.MaxLogPiece || all && l.unsent.Len() > 0
}

// maskable returns how much of the output can be masked on its own: whole lines, up to any private key that has begun
// and not ended.
func maskable(output []byte) int {
	size := bytes.LastIndexByte(output, '\n') + 1
	if len(output)-size > longestLine {
		space := bytes.LastIndexAny(output[size:], " \t\r,\"")
		if space < 0 {
			return cutPoint(string(output), len(output)-utf8.UTFMax)
		}
		return size + space + 1
	}
	begin := bytes.LastIndex(output[:size], []byte("-----BEGIN"))
	if begin >= 0 && size-begin < longestLine && !bytes.Contains(output[begin:size], []byte("-----END")) {
		return bytes.LastIndexByte(output[:begin], '\n') + 1
	}
	return size
}

// cutPoint returns where to cut a text so that the first part has at most size bytes, and no character is split.
func cutPoint(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[size-back]) {
			return size - back
		}
	}
	return size
}

func lastBytes(text string, size int) string {
	if len(text) <= size+utf8.UTFMax {
		return text
	}
	return text[cutPoint(text, len(text)-size):]
}

func (l *runLog) show(ctx context.Context) {
	lines := strings.Split(l.end(recentBytes), "\n")
	lines = lines[max(len(lines)-protocol.MaxOutputLines, 0):]
	// The next output replaces one that was lost.
	_, _ = protocol.OutputShow.Call(ctx, l.daemon, protocol.NewOutput{Fence: l.fence, Lines: lines})
}

// end returns the log's last characters, marked if there were more.
func (l *runLog) end(most int) string {
	l.mu.Lock()
	text := l.recent
	skipped := max(l.unsent.Len()-2*longestLine, 0)
	if skipped > 0 {
		text = ""
	}
	unsent := string(l.unsent.Bytes()[skipped:])
	l.mu.Unlock()
	return lastCharacters(strings.TrimSpace(text+readable(unsent)), most)
}

func lastCharacters(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	characters := []rune(text)
	return "…" + string(characters[len(characters)-most+1:])
}
