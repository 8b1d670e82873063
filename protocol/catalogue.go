// Package protocol holds Delta's wire types, limits and errors, and the catalogue of operations.
//
// Each operation is declared once, as an [Op] beside its input and output types. REST, the websocket, the Go client
// and the OpenAPI document all derive from that declaration.
package protocol

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// Version is set by the linker in release builds.
var Version = "0.2.0"

// Spec describes an operation without its Go types.
type Spec struct {
	Name  string // the JSON-RPC method
	Route string // method and path below /v1 and /api; {names} are input fields
	Role  Role   // the least role that may call it
	Help  string

	Creates  bool // success is 201
	ReadOnly bool // a POST that changes nothing
	Secret   bool // input or output holds a credential, so neither is kept for a retry
	MaxBytes int  // of the input as JSON; [MaxBodyBytes] if zero

	In, Out reflect.Type
}

// Method is the operation's HTTP method.
func (s *Spec) Method() string {
	method, _, _ := strings.Cut(s.Route, " ")
	return method
}

// Methods lists the HTTP methods that reach the operation. An update changes only the fields that are sent, so it
// takes PATCH too, as some of Delega's clients expect.
func (s *Spec) Methods() []string {
	if s.Method() == http.MethodPut && strings.HasSuffix(s.Name, ".update") {
		return []string{http.MethodPut, http.MethodPatch}
	}
	return []string{s.Method()}
}

// Path is the operation's path below the prefix.
func (s *Spec) Path() string {
	_, path, _ := strings.Cut(s.Route, " ")
	return path
}

// Writes reports whether the operation may change something.
func (s *Spec) Writes() bool { return s.Method() != http.MethodGet && !s.ReadOnly }

// InputLimit is the most bytes that the operation's input may have, as JSON.
func (s *Spec) InputLimit() int {
	if s.MaxBytes == 0 {
		return MaxBodyBytes
	}
	return s.MaxBytes
}

// CheckSize refuses an input of more bytes than the operation takes.
func (s *Spec) CheckSize(bytes int) error {
	if bytes > s.InputLimit() {
		return TooLarge.Errorf("the input of %s is larger than the limit of %d bytes", s.Name, s.InputLimit())
	}
	return nil
}

// Op is an operation with its input and output types.
type Op[In, Out any] struct{ *Spec }

// Invoker carries a call to a daemon; the client package provides one.
type Invoker interface {
	Invoke(ctx context.Context, op *Spec, in, out any) error
}

// Call runs the operation.
func (op Op[In, Out]) Call(ctx context.Context, daemon Invoker, in In) (Out, error) {
	var out Out
	err := daemon.Invoke(ctx, op.Spec, &in, &out)
	return out, err
}

var catalogue []*Spec

func declare[In, Out any](spec Spec) Op[In, Out] {
	spec.In = reflect.TypeFor[In]()
	spec.Out = reflect.TypeFor[Out]()
	catalogue = append(catalogue, &spec)
	return Op[In, Out]{&spec}
}

// Catalogue lists every operation, by name.
func Catalogue() []*Spec {
	return slices.SortedFunc(slices.Values(catalogue), func(a, b *Spec) int { return strings.Compare(a.Name, b.Name) })
}

// Validator is an input that can be checked without the database. The daemon does so before the handler runs.
type Validator interface{ Validate() error }

// None is the input of an operation that takes nothing.
type None struct{}

// ByID is the input of an operation that takes only an id.
type ByID struct {
	ID ID `json:"id"`
}

// OK is the output of an operation that has nothing more to say.
type OK struct {
	OK bool `json:"ok"`
	Masking
}

// Done is the only value of [OK] that the daemon sends.
var Done = OK{OK: true}
