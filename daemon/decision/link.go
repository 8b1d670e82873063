package decision

import (
	"net/http"

	"delta/daemon/access"
	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// Links makes answer links.
type Links struct {
	// PublicURL is where people reach the daemon.
	PublicURL string
}

// Bind serves links, and the page that they lead to.
func (l Links) Bind(s *api.Server) {
	api.Write(s, protocol.DecisionsLink, l.link)
	for method, handler := range map[string]http.HandlerFunc{http.MethodGet: page{s}.show, http.MethodPost: page{s}.submit} {
		route := method + " " + protocol.AnswerPath + "{token}"
		s.MountAtRoot(route, handler)
		s.Mount(route, handler)
	}
}

func (l Links) link(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.AnswerLink, error) {
	d, _, err := find(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.AnswerLink{}, err
	}
	return l.Mint(tx, by, d, "")
}

// Mint makes a link that answers a pending decision as the operator. channel is where it will be sent, if anywhere.
func (l Links) Mint(tx *store.Tx, operator *store.Actor, d *store.Decision, channel protocol.ID) (protocol.AnswerLink, error) {
	if err := requirePending(tx, d); err != nil {
		return protocol.AnswerLink{}, err
	}
	token, hash := access.NewSecret(protocol.AnswerTokenPrefix)
	link := store.AnswerLink{
		TokenHash: hash, Decision: d.ID, Operator: operator.Number, Channel: channel, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(protocol.AnswerLinkLifetime),
	}
	maker := operator.Number
	if channel != "" {
		maker = store.Daemon
	}
	tx.Emit(maker, protocol.AnswerLinkMade, d.Task, protocol.Subject{ID: d.ID, Name: operator.Name})
	return protocol.AnswerLink{URL: l.PublicURL + protocol.AnswerPath + token, ExpiresAt: link.ExpiresAt}, tx.AddAnswerLink(link)
}

// redeem returns the operator and the decision that a token stands for, until the link ends. Its refusals are shown on
// the page, and tell nothing of the question.
func redeem(r *store.Reader, token string) (*store.Actor, *store.Decision, error) {
	link, err := r.AnswerLink(api.HashSecret(token))
	if err != nil {
		return nil, nil, err
	}
	if link == nil {
		return nil, nil, protocol.NotFound.Errorf("This link is unknown, or its channel was removed. Check that all of it was copied.")
	}
	d, err := r.Decision(link.Decision)
	if err != nil {
		return nil, nil, err
	}
	operator := r.Actor(link.Operator)
	switch {
	case link.ExpiresAt > r.Now && !operator.Removed && operator.IsPerson():
		return operator, d, nil
	case d.Status == protocol.Pending:
		return nil, nil, protocol.Gone.Errorf("This link has expired. The question is still open: answer it in the console.")
	}
	return nil, nil, protocol.Gone.Errorf("This link has expired, and its question is no longer open.")
}
