package harness

import (
	"slices"

	"github.com/tidwall/gjson"
)

// program is what Delta knows about one agent's program.
type program struct {
	name string
	// adapters are other programs that run this one, and speak ACP for it.
	adapters []string
	// variables are the patterns of its own settings and keys in the environment, which the sandbox lets pass.
	variables   []string
	loginAdvice string
	// furnish moves its state to the task's folder, with the person's settings and login.
	furnish func(*setup) error
	// transcripts is the folder of the task's state that holds them, and usageEntry reads one of their lines.
	transcripts string
	usageEntry  func(line gjson.Result) (string, Usage)
	// miscounts is set if the tokens that it reports over ACP are not the whole turn's.
	miscounts bool
	// forgetsWhenStopped is set if, asked to stop, it takes the whole turn out of its conversation. It is killed instead.
	forgetsWhenStopped bool
	headless           *headless // nil if it is driven only over ACP, or as a plain command
}

// headless is a program's own way of working unattended.
type headless struct {
	arguments func(*setup) []string
	// read takes in one event of its output, and reports whether it knew the kind.
	read func(*report, gjson.Result) bool
}

func recognise(command []string, acp bool) *program {
	programs := []*program{&claude, &codex, &gemini, &opencode, &copilot}
	for _, p := range programs {
		if programName(command[0]) == p.name {
			return p
		}
	}
	if !acp {
		return nil
	}
	// An adapter is often started by a launcher, such as npx.
	for _, word := range command {
		for _, p := range programs {
			if slices.Contains(p.adapters, programName(word)) {
				return p
			}
		}
	}
	return nil
}

// unaskedCommands need no permission outside the sandbox: a task cannot be done without them.
var unaskedCommands = []string{"git add", "git commit"}
