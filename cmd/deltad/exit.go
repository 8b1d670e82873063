package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
)

// Exit codes. Scripts rely on them, and docs/cli.md lists them.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNoDaemon    = 3
	exitDenied      = 4
	exitNotFound    = 5
	exitConflict    = 6
	exitLeaseLost   = 7
	exitNotYet      = 8 // no task to claim, or no answer so far
	exitInterrupted = 130
)

// exitError chooses the exit code. With no cause, nothing is printed.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprint("exit status ", e.code)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

func usageError(format string, args ...any) error { return protocol.Invalid.Errorf(format, args...) }

func exitCode(err error) int {
	chosen, isChosen := errors.AsType[exitError](err)
	switch code := protocol.CodeOf(err); {
	case isChosen:
		return chosen.code
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case client.IsAway(err):
		return exitNoDaemon
	case code == protocol.LeaseLost:
		return exitLeaseLost
	}
	switch protocol.CodeOf(err).Status() {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return exitUsage
	case http.StatusUnauthorized, http.StatusForbidden:
		return exitDenied
	case http.StatusNotFound, http.StatusGone:
		return exitNotFound
	case http.StatusConflict:
		return exitConflict
	default:
		return exitFailed
	}
}

// report prints an error on standard error, and returns the exit code.
func (a *app) report(err error) int {
	if err == nil {
		return exitOK
	}
	code := exitCode(err)
	if chosen, ok := errors.AsType[exitError](err); ok && chosen.cause == nil || code == exitInterrupted {
		return code
	}
	if !a.json {
		fmt.Fprintln(os.Stderr, "deltad:", protocol.Printable(strings.ReplaceAll(err.Error(), protocol.ClaimRoute, "deltad task claim")))
		return code
	}
	failure := protocol.Internal.Errorf("")
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		failure = new(*refusal)
	} else if code == exitNoDaemon {
		failure = protocol.Unavailable.Errorf("")
	}
	failure.Message = err.Error()
	_ = writeJSON(os.Stderr, failure) // there is nowhere left to complain
	return code
}
