package evidence

import (
	"errors"
	"fmt"
	"time"

	"delta/protocol"
)

// finding is the result of looking one item up. It is also the error of a step that ends the lookup early.
type finding struct {
	check     protocol.Check
	reason    string
	mayChange bool          // worth another attempt
	notBefore protocol.Time // of that attempt
	hidden    bool          // GitHub has no such thing, or keeps it from the token
}

func (f finding) Error() string { return f.reason }

func confirmed(format string, args ...any) finding {
	return finding{check: protocol.Confirmed, reason: fmt.Sprintf(format, args...)}
}

func contradicted(format string, args ...any) finding {
	return finding{check: protocol.Contradicted, reason: fmt.Sprintf(format, args...)}
}

func unreachable(format string, args ...any) finding {
	return finding{check: protocol.Unreachable, reason: fmt.Sprintf(format, args...), mayChange: true}
}

func hidden(format string, args ...any) finding {
	found := unreachable(format, args...)
	found.hidden = true
	return found
}

func isHidden(err error) bool {
	found, ok := errors.AsType[finding](err)
	return ok && found.hidden
}

func unchecked(format string, args ...any) finding {
	return finding{check: protocol.Unchecked, reason: fmt.Sprintf(format, args...)}
}

// failed explains an error without its text, which may hold an address, a path or another party's words.
func failed(err error) finding {
	if found, ok := errors.AsType[finding](err); ok {
		return found
	}
	return unreachable("the lookup got no usable answer")
}

// clockSlack allows for a committer's or GitHub's clock that runs behind the daemon's.
const clockSlack = 2 * time.Minute

// start is when work on a task began. It is zero where that is not known.
type start struct {
	at    protocol.Time
	event string
}

// after reports whether the work began only after the given moment.
func (s start) after(moment time.Time) bool {
	return s.at != 0 && !moment.IsZero() && moment.Add(clockSlack).Before(s.at.Time())
}

// tooEarly contradicts something that happened before the work began.
func (s start) tooEarly(what string, moment time.Time) finding {
	const layout = "2006-01-02 15:04 MST"
	return contradicted("%s %s, before %s (%s)", what, moment.UTC().Format(layout), s.event, s.at.Time().Format(layout))
}
