package protocol

import "time"

// DecisionsLink lets a person answer away from the console.
var DecisionsLink = declare[ByID, AnswerLink](Spec{Name: "decisions.link", Route: "POST /decisions/{id}/link", Role: Operator, Creates: true, Secret: true,
	Help: "Make a single-use link to a page that answers a question in the caller's name."})

// Conventions of answer links.
const (
	AnswerPath         = "/answer/"
	AnswerTokenPrefix  = KeyPrefix + "link_"
	AnswerLinkLifetime = 72 * time.Hour
)

// AnswerLinkMade is for operators only. It carries a [Subject]: the decision's id, and the name of the link's owner.
const AnswerLinkMade EventType = "answer_link.made"

// AnswerLink is a credential: whoever holds it can answer one question as the operator that it was made for.
type AnswerLink struct {
	URL       string `json:"url"`
	ExpiresAt Time   `json:"expires_at"`
}
