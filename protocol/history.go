package protocol

import (
	"strings"
	"unicode/utf8"
)

// Operations on the history as a whole.
var (
	HistoryVerify = declare[VerifyHistory, Verification](Spec{Name: "history.verify", Route: "GET /history/verify", Role: Admin,
		Help: "Check the chain of events, and name the first that is broken. Also check the running counts."})
	HistoryRecount = declare[None, Recounted](Spec{Name: "history.recount", Route: "POST /history/recount", Role: Admin,
		Help: "Count all tasks, and correct the running counts behind the figures."})
	HistoryErase = declare[Erasure, Erased](Spec{Name: "history.erase", Route: "POST /history/erase", Role: Operator, Secret: true,
		Help: "Replace a text wherever it is stored: in rows, events and search indexes."})
)

// Events of an erasure. Whatever keeps stored text in memory must drop it on [TextErased].
const (
	TextErased     EventType = "database.erased"   // carries an [Erased]
	EventsResealed EventType = "database.resealed" // carries a [Resealing]
)

// Events of looking after the database.
const (
	TalliesRepaired  EventType = "database.recounted"   // carries a [Recounted]
	TaskIDsRenewed   EventType = "database.ids_renewed" // tasks from now on get ids that no older copy has given out
	DatabaseSalvaged EventType = "database.salvaged"    // carries a [Subject], whose note lists the tables that lost rows
	EventLost        EventType = "database.event_lost"  // stands in for an event that a salvage could not read
)

// Conventions of erasure.
const (
	ErasedMark = "[erased]"
	MinErased  = 6
)

// VerifyHistory asks for a check of the chain.
type VerifyHistory struct {
	// Anchor is the head that an earlier check reported. The history must still lead through it, which shows that
	// nobody has cut off its end or written it all anew.
	Anchor string `json:"anchor,omitzero"`
}

// Verification is the result of checking the chain.
type Verification struct {
	Intact   bool  `json:"intact"`
	Events   int64 `json:"events"` // how many were checked
	Erased   int   `json:"erased"` // how many of those have had text erased
	Head     Text  `json:"head"`   // the last event and its hash, as SEQ:HASH
	BrokenAt int64 `json:"broken_at,omitzero"`
	Problem  Text  `json:"problem"`
	// WrongCounts is how many of the running counts disagree with the tasks. It says nothing of the chain.
	WrongCounts int `json:"wrong_counts"`
}

// Recounted says how many of the running counts were corrected.
type Recounted struct {
	Corrected int `json:"corrected"`
}

// Erasure names a text that should never have been stored. Letter case must match; line ends need not.
type Erasure struct {
	Text   string `json:"text" mask:"-"`
	DryRun bool   `json:"dry_run,omitzero"` // only count
}

// Validate implements [Validator].
func (e Erasure) Validate() error {
	if utf8.RuneCountInString(strings.TrimSpace(e.Text)) < MinErased {
		return Invalid.Errorf("text needs at least %d characters; a shorter one would match far too much", MinErased)
	}
	for _, own := range []string{ErasedMark, IngressLabel, DecisionKeyPrefix} {
		if strings.Contains(own, e.Text) {
			return Invalid.Errorf("text is part of %q, which is one of Delta's own marks; give a longer one", own)
		}
	}
	return CheckText("text", e.Text, MaxDescription)
}

// Erased says where a text was found. It never holds the text.
type Erased struct {
	Total  int           `json:"total"`
	Places []ErasedPlace `json:"places"`
	// Left lists where the text stays, because Delta needs it there: as a name to sign in with, an address or a secret.
	Left []ErasedPlace `json:"left,omitzero"`
}

// ErasedPlace counts the rows that held the text in one column.
type ErasedPlace struct {
	Place string `json:"place"` // table.column
	Rows  int    `json:"rows"`
}

// Resealing vouches for the data that an erasure left in earlier events, so that no other change can pass for one.
type Resealing struct {
	Seals []Seal `json:"seals"`
}

// Seal is the hash of an event's data.
type Seal struct {
	Seq    int64  `json:"seq"`
	SHA256 string `json:"sha256"`
}
