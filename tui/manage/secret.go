package manage

import (
	"context"
	"fmt"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Secret is a credential that the daemon shows once. It goes to a file, and never on the screen.
type Secret struct {
	Title string
	Value string // may be empty
	Path  string
	Usage string

	keyOf   string // the agent, if it is an agent's key
	earlier string // where the key that it replaced is now
}

func (s *Secret) save(home client.Home) error {
	if s.keyOf == "" {
		return client.WriteSecret(s.Path, s.Value)
	}
	saved, err := home.SaveKey(s.keyOf, s.Value)
	s.earlier = saved.Earlier
	return err
}

// SecretPath is where the secret of a source, a channel or a webhook is saved.
func SecretPath(home client.Home, kind string, id protocol.ID) string {
	return home.Path("secrets", fmt.Sprintf("%s-%.8s.secret", kind, id))
}

// SecretJob runs an operation that makes a secret, saves the secret, and says where. secretOf runs off the loop.
func SecretJob[In, Out any](host screen.Host, op protocol.Op[In, Out], in In, secretOf func(client.Home, Out) Secret) data.Job {
	home := host.Session().Home()
	var secret Secret
	var saveErr error
	return data.Job{
		Run: func(ctx context.Context, daemon protocol.Invoker) error {
			out, err := op.Call(ctx, daemon, in)
			if err != nil {
				return err
			}
			secret = secretOf(home, out)
			if secret.Value != "" {
				saveErr = secret.save(home)
			}
			return nil
		},
		Then: func() { host.Open(secretNotice(secret, saveErr)) },
	}
}

func secretNotice(secret Secret, saveErr error) *widget.Notice {
	body := func(p *look.Page) {
		if saveErr != nil {
			p.Text(look.Bad, "✗ The secret could not be saved, so copy it now: "+saveErr.Error())
		} else if secret.Value != "" {
			p.Add(look.Good.Text("✓ ") + look.Plain.Text("The secret is in a file that only you can read:"))
			p.Add(look.Code.Text(secret.Path))
		}
		if secret.earlier != "" {
			p.Text(look.Muted, "The earlier key file is now "+secret.earlier)
		}
		p.Gap()
		p.Text(look.Plain, secret.Usage)
	}
	return &widget.Notice{Title: secret.Title, Body: body, Secret: secret.Value}
}

// AgentKey is the secret of an agent that has just got a key.
func AgentKey(home client.Home, agent protocol.Agent) Secret {
	return Secret{
		Title: "Key of " + agent.Name,
		Value: agent.APIKey,
		keyOf: agent.Name,
		Path:  home.KeyFile(agent.Name),
		Usage: fmt.Sprintf("Start the agent with DELTA_AGENT=%s in its environment, and DELTA_HOME set to the folder above keys.", agent.Name),
	}
}

// RotateKey gives an agent a new key, after asking.
func RotateKey(host screen.Host, id protocol.ID, name string) {
	host.Open(&widget.Confirm{
		Title: "Rotate the key of " + name,
		Body:  widget.Text("The old key stops working at once. The new one is saved to the agent's key file on this machine."),
		Job:   SecretJob(host, protocol.AgentsRotateKey, protocol.ByID{ID: id}, AgentKey),
	})
}
