package protocol

import (
	"cmp"
	"time"
	"unicode/utf8"
)

// Operations on people.
var (
	SetupStatus = declare[None, SetupState](Spec{Name: "setup.status", Route: "GET /setup", Role: Anyone,
		Help: "Say whether the first operator has still to be created."})
	Setup = declare[Credentials, Person](Spec{Name: "setup", Route: "POST /setup", Role: Anyone, Creates: true, Secret: true,
		Help: "Create the first operator. Works over the unix socket only, and only once."})
	Login = declare[SignIn, Session](Spec{Name: "login", Route: "POST /login", Role: Anyone, Secret: true,
		Help: "Sign in as an operator."})
	Logout = declare[None, OK](Spec{Name: "logout", Route: "POST /logout", Role: Operator,
		Help: "End the session that makes this call."})
	OperatorsList = declare[None, []Person](Spec{Name: "operators.list", Route: "GET /operators", Role: Operator,
		Help: "List operators."})
	OperatorsCreate = declare[Credentials, Person](Spec{Name: "operators.create", Route: "POST /operators", Role: Operator, Creates: true, Secret: true,
		Help: "Add an operator."})
	OperatorsDelete = declare[ByID, OK](Spec{Name: "operators.delete", Route: "DELETE /operators/{id}", Role: Operator,
		Help: "Remove another operator, and end their sessions."})
	OperatorsPassphrase = declare[PassphraseChange, OK](Spec{Name: "operators.passphrase", Route: "POST /operators/passphrase", Role: Operator, Secret: true,
		Help: "Change one's own passphrase, and end one's other sessions."})
)

// Rules for signing in.
const (
	MinPassphrase = 8
	MaxPassphrase = 1024
	SessionLength = 12 * time.Hour
)

// Person is an operator.
type Person struct {
	ID         ID     `json:"id"`
	Name       string `json:"name"`
	CreatedAt  Time   `json:"created_at"`
	LastSeenAt Time   `json:"last_seen_at"`
}

// SetupState says whether the daemon has no operator yet.
type SetupState struct {
	Needed bool `json:"needed"`
	// Several says that there is more than one operator, so that signing in needs a name.
	Several bool `json:"several,omitzero"`
}

// Credentials make a new operator.
type Credentials struct {
	Name       string `json:"name"`
	Passphrase string `json:"passphrase" mask:"-"`
}

// Validate implements [Validator].
func (c Credentials) Validate() error {
	return cmp.Or(RequireLine("name", c.Name, MaxName), CheckPassphrase(c.Passphrase))
}

// CheckPassphrase checks a new passphrase.
func CheckPassphrase(passphrase string) error {
	if utf8.RuneCountInString(passphrase) < MinPassphrase {
		return Invalid.Errorf("passphrase needs at least %d characters", MinPassphrase)
	}
	return CheckText("passphrase", passphrase, MaxPassphrase)
}

// SignIn asks for a session. Name may be left out while there is only one operator.
type SignIn struct {
	Name       string `json:"name,omitzero"`
	Passphrase string `json:"passphrase" mask:"-"`
}

// Validate implements [Validator].
func (s SignIn) Validate() error {
	return cmp.Or(CheckText("name", s.Name, MaxName), RequireText("passphrase", s.Passphrase, MaxPassphrase))
}

// Session is a signed-in operator's credential.
type Session struct {
	Token     string `json:"token"`
	ExpiresAt Time   `json:"expires_at"`
	Name      string `json:"name"`
}

// PassphraseChange replaces the caller's passphrase.
type PassphraseChange struct {
	Old string `json:"old_passphrase" mask:"-"`
	New string `json:"passphrase" mask:"-"`
}

// Validate implements [Validator].
func (c PassphraseChange) Validate() error {
	return cmp.Or(RequireText("old_passphrase", c.Old, MaxPassphrase), CheckPassphrase(c.New))
}
