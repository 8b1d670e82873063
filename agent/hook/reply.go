package hook

import "delta/protocol"

// verdict is what a hook decides about a tool call, a permission or the end of a turn.
type verdict string

const (
	allow verdict = "allow"
	deny  verdict = "deny"
)

// answer is what a hook has to say, in no harness's form.
type answer struct {
	text    string // for the model; with a verdict, its reason
	verdict verdict
	heard   []protocol.HeardWords // to acknowledge once the text has been written
}

// reply has the keys of every harness. Codex refuses any that it does not know, so none is written when it is empty.
type reply struct {
	Specific specificReply `json:"hookSpecificOutput,omitzero"`
	Decision string        `json:"decision,omitzero"`
	Reason   string        `json:"reason,omitzero"`

	// Copilot CLI's
	toolReply
	permissionReply

	// Cursor's
	Continue bool   `json:"continue,omitzero"`
	Context  string `json:"additional_context,omitzero"`
}

type specificReply struct {
	Event string `json:"hookEventName"`
	toolReply
	Decision permissionReply `json:"decision,omitzero"`
}

type toolReply struct {
	Context string  `json:"additionalContext,omitzero"`
	Verdict verdict `json:"permissionDecision,omitzero"`
	Reason  string  `json:"permissionDecisionReason,omitzero"`
}

type permissionReply struct {
	Behavior verdict `json:"behavior,omitzero"`
	Message  string  `json:"message,omitzero"`
}

// encode returns what to print for an event, which may be nothing.
func (h Harness) encode(event string, a answer) []byte {
	r := h.reply(event, a)
	if r == (reply{}) {
		return nil
	}
	line, _ := protocol.Marshal(r) // strings always encode
	return append(line, '\n')
}

func (h Harness) reply(event string, a answer) reply {
	var tool toolReply
	var permission permissionReply
	switch {
	case h == Cursor:
		return reply{Continue: event == h.Prompt, Context: a.text}
	case a.text == "" && a.verdict == "":
		return reply{}
	case a.verdict == "":
		tool.Context = a.text
	case h == Gemini:
		return reply{Decision: string(a.verdict), Reason: a.text}
	case event == h.Stop:
		return reply{Decision: "block", Reason: a.text}
	case event == h.Permission:
		permission = permissionReply{Behavior: a.verdict, Message: a.text}
	default:
		tool = toolReply{Verdict: a.verdict, Reason: a.text}
	}
	if h == Copilot {
		return reply{toolReply: tool, permissionReply: permission}
	}
	return reply{Specific: specificReply{Event: event, toolReply: tool, Decision: permission}}
}
