package tui

import (
	"context"
	"fmt"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/look"
)

// secret is a credential that the daemon shows once. It goes to a file, and never on the screen.
type secret struct{ title, value, path, use string }

func secretJob[In, Out any](sh *shell, op protocol.Op[In, Out], in In, secretOf func(Out) secret) job {
	var s secret
	var unsaved error
	return job{
		run: func(ctx context.Context) error {
			out, err := op.Call(ctx, sh, in)
			if s = secretOf(out); err == nil && s.value != "" {
				unsaved = client.WriteSecret(s.path, s.value)
			}
			return err
		},
		then: func() {
			sh.inform(s.title, func(p *look.Page) {
				if unsaved != nil {
					p.Text(look.Bad, "✗ The secret could not be saved, so copy it now: "+unsaved.Error())
				} else if s.value != "" {
					p.Add(look.Good.Text("✓ ") + look.Plain.Text("The secret is in a file that only you can read:"))
					p.Add(look.Code.Text(s.path))
				}
				p.Gap()
				p.Text(look.Plain, s.use)
			}).secret = s.value
		},
	}
}

func (sh *shell) secretFile(kind string, id protocol.ID) string {
	return sh.options.Home.Path("secrets", fmt.Sprintf("%s-%.8s.secret", kind, id))
}
