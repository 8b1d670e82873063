package protocol

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Code names a kind of failure. Codes are stable; messages are not.
type Code string

// The error codes.
const (
	Invalid         Code = "invalid"
	Malformed       Code = "malformed_json"
	MissingEvidence Code = "missing_evidence"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	ClaimRequired   Code = "claim_required"
	NotFound        Code = "not_found"
	WrongMethod     Code = "wrong_method"
	Conflict        Code = "conflict"
	Held            Code = "held"
	LeaseLost       Code = "lease_lost"
	NotReady        Code = "not_ready"
	UnheardWords    Code = "unheard"
	Cycle           Code = "dependency_cycle"
	StaleVersion    Code = "stale_version"
	NameTaken       Code = "name_taken"
	AlreadyAnswered Code = "already_answered"
	AlreadyDone     Code = "already_done"
	Gone            Code = "gone"
	TooLarge        Code = "too_large"
	RateLimited     Code = "rate_limited"
	Internal        Code = "internal"
	Unavailable     Code = "unavailable"
	DiskFull        Code = "disk_full"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case Invalid, Malformed, MissingEvidence:
		return http.StatusBadRequest
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden, ClaimRequired:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case WrongMethod:
		return http.StatusMethodNotAllowed
	case Conflict, Held, LeaseLost, NotReady, UnheardWords, Cycle, StaleVersion, NameTaken, AlreadyAnswered, AlreadyDone:
		return http.StatusConflict
	case Gone:
		return http.StatusGone
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	case DiskFull:
		return http.StatusInsufficientStorage
	default:
		return http.StatusInternalServerError
	}
}

// Error is a refusal as it travels: a code, and a sentence that says what to do next.
type Error struct {
	Message string `json:"error"`
	Status  int    `json:"status"`
	Code    Code   `json:"code"`

	// Context, Version and Flags are the current values, when a write to a task's context named a stale version.
	Context jsontext.Value      `json:"context,omitzero"`
	Version *int64              `json:"version,omitzero"`
	Flags   map[string][]string `json:"flags,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), Status: c.Status(), Code: c}
}

// CodeOf returns the code of a refusal, or "" for nil and for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
