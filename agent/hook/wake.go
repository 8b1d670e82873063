package hook

import (
	"context"
	"io"
	"os"
	"time"

	"delta/protocol"
)

// retryPause is the rest between calls to a daemon that does not answer.
const retryPause = time.Second

// CanWake reports whether the hook was started by an interactive Claude Code. With -p, it would wait for [Wake] before
// it exits.
func CanWake() bool {
	attended, said := os.LookupEnv("CLAUDE_CODE_SESSION_ATTENDED")
	if said {
		return attended == "1"
	}
	return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli"
}

// Wake runs in the background from the end of a turn. When a person says something before the next turn begins, it
// writes that and returns true.
func Wake(ctx context.Context, o Options, input io.Reader, output io.Writer) bool {
	ctx, cancel := context.WithTimeout(ctx, longPatience)
	defer cancel()
	e, err := readEvent(input)
	if err != nil || o.leavesToAnother(e) {
		return false
	}
	c, hangUp, err := o.open(e)
	if err != nil {
		return false
	}
	defer hangUp()
	if len(c.listened()) == 0 {
		return false
	}
	mark := protocol.NewID()
	err = replaceFile(c.idleFile(), []byte(mark))
	if err != nil {
		return false
	}
	// What is unheard already is for the ordinary hook of this event, which keeps the turn from ending.
	pause(ctx, Patience)

	for c.isIdle(mark) && c.awaitWords(ctx) && c.isIdle(mark) {
		c.state = readState(c.path)
		a, err := c.words(ctx, "")
		if err != nil || a.text == "" {
			pause(ctx, retryPause)
			continue
		}
		_, err = io.WriteString(output, a.text)
		if err != nil {
			return false
		}
		_ = c.settle(ctx, a) // after a failure they are only repeated
		return true
	}
	return false
}

// awaitWords returns when there may be words. It returns false when none can come any more.
func (c conversation) awaitWords(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	fences := c.listened()
	results := make(chan error, len(fences))
	for _, fence := range fences {
		go func() {
			_, err := protocol.WordsUnheard.Call(ctx, c.daemon, protocol.AwaitWords{Fence: fence, Wait: protocol.MaxWaitSeconds})
			results <- err
		}()
	}
	for range fences {
		err := <-results
		if !hasEnded(err) {
			return ctx.Err() == nil && protocol.CodeOf(err) != protocol.Unauthenticated
		}
	}
	return false
}

// idleFile names the one background hook that may wake the conversation. It is there only between turns.
func (s *state) idleFile() string { return s.path + ".idle" }

func (s *state) isIdle(mark protocol.ID) bool {
	content, _ := os.ReadFile(s.idleFile())
	return protocol.ID(content) == mark
}

func (s *state) leaveIdle() { _ = os.Remove(s.idleFile()) }

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
