package hook

import (
	"context"
	"errors"
	"slices"

	"delta/agent/mcp"
	"delta/protocol"
)

// listened lists the tasks on which people may say something to this conversation.
func (s *state) listened() []protocol.Fence {
	var fences []protocol.Fence
	if s.Claim != nil {
		fences = append(fences, s.Claim.Fence)
	}
	if s.AskedOn != "" {
		fences = append(fences, protocol.Fence{ID: s.AskedOn})
	}
	return fences
}

// words returns what people have said that the model has not had, apart from what it is shown anyway.
func (c conversation) words(ctx context.Context, shown string) (answer, error) {
	var a answer
	var told []protocol.ID
	for _, fence := range c.listened() {
		unheard, err := protocol.WordsUnheard.Call(ctx, c.daemon, protocol.AwaitWords{Fence: fence})
		if hasEnded(err) {
			continue
		}
		if err != nil {
			return answer{}, err
		}
		if len(unheard.Words) == 0 {
			continue
		}
		unheard = mcp.Oldest(unheard)
		a.heard = append(a.heard, protocol.HeardWords{Fence: fence, IDs: unheard.IDs()})
		told = append(told, unheard.IDs()...)

		// If their acknowledgement failed, repeating them would keep the model from ever stopping.
		fresh := unheard.Beyond(shown)
		fresh.Words = slices.DeleteFunc(fresh.Words, func(word protocol.Word) bool { return slices.Contains(c.Told, word.ID) })
		a.text += fresh.Text()
	}
	if len(told) > 0 {
		c.Told = told
	}
	return a, nil
}

// hasEnded reports whether a refusal means that the task is no longer this conversation's. The next prompt tells of that.
func hasEnded(err error) bool {
	return slices.Contains([]protocol.Code{protocol.LeaseLost, protocol.NotFound, protocol.Held, protocol.Forbidden, protocol.AlreadyDone, protocol.Conflict},
		protocol.CodeOf(err))
}

// settle notes what was told, only once it has been. So a failure repeats something instead of losing it.
func (c conversation) settle(ctx context.Context, a answer) error {
	err := c.save()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Patience)
	defer cancel()
	for _, heard := range a.heard {
		_, failure := protocol.WordsHeard.Call(ctx, c.daemon, heard)
		err = errors.Join(err, failure)
	}
	return err
}
