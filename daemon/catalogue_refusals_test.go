package daemon_test

import "delta/protocol"

var roles = map[rune]protocol.Role{
	'n': protocol.Anyone, 'w': protocol.Worker, 'h': protocol.Worker, 'c': protocol.Coordinator, 'a': protocol.Admin, 'o': protocol.Operator,
}

// refusalFor is the code that a caller must get whom the operation's row does not allow.
func (w *world) refusalFor(op *protocol.Spec, who rune) protocol.Code {
	switch {
	case op == protocol.Setup.Spec && w.UsesREST():
		return protocol.Forbidden // it is served only on the unix socket
	case who == 'n' && op.Role != protocol.Anyone:
		return protocol.Unauthenticated
	case who != 'n' && !roles[who].AtLeast(op.Role):
		return protocol.Forbidden
	case unusualRefusals[op.Name][who] != "":
		return unusualRefusals[op.Name][who]
	case who == 'w':
		return protocol.NotFound // it may not learn that the thing exists
	default:
		return protocol.Forbidden
	}
}

type codes map[rune]protocol.Code

func toAll(callers string, code protocol.Code) codes {
	all := codes{}
	for _, who := range callers {
		all[who] = code
	}
	return all
}

var (
	knownToExist = toAll("w", protocol.Forbidden)
	heldByOther  = toAll("c", protocol.Held)
	needsLease   = toAll("wcao", protocol.LeaseLost)
	holdersAlone = toAll("cao", protocol.NotFound)
	needsClaim   = toAll("ca", protocol.ClaimRequired)
	writesMemory = codes{'c': protocol.ClaimRequired, 'a': protocol.ClaimRequired, 'o': protocol.Invalid}
)

var unusualRefusals = map[string]codes{
	"setup": toAll("nwhcao", protocol.Conflict),

	"agents.get":        knownToExist,
	"agents.rotate_key": knownToExist,
	"agents.update":     knownToExist,
	"tasks.release":     knownToExist,
	"changes.checked":   knownToExist,
	"changes.forecast":  knownToExist,
	"landings.work":     knownToExist,
	"landings.lease":    knownToExist,
	"landings.report":   knownToExist,

	"context.dispute":          heldByOther,
	"context.supersede":        heldByOther,
	"context.write":            heldByOther,
	"decisions.ask":            heldByOther,
	"links.create":             heldByOther,
	"links.delete":             heldByOther,
	"tasks.complete":           heldByOther,
	"tasks.complete_and_claim": heldByOther,
	"tasks.delegate":           heldByOther,
	"tasks.update":             heldByOther,

	"changes.groundwork":   needsLease,
	"runs.start":           needsLease,
	"words.heard":          needsLease,
	"words.unheard":        needsLease,
	"output.show":          needsLease,
	"reservations.add":     needsLease,
	"reservations.remove":  needsLease,
	"tasks.heartbeat":      needsLease,
	"tasks.state":          needsLease,
	"workflows.checkpoint": needsLease,
	"workflows.close":      needsLease,
	"workflows.start":      needsLease,

	"changes.save":    holdersAlone,
	"changes.upload":  holdersAlone,
	"runners.attend":  toAll("ca", protocol.NotFound),
	"runners.leave":   holdersAlone,
	"runs.append_log": holdersAlone,
	"runs.excuse":     holdersAlone,
	"runs.finish":     holdersAlone,
	"runs.update":     holdersAlone,
	"commits.reads":   holdersAlone,
	"leases.await":    holdersAlone,
	"memories.forget": holdersAlone,
	"memories.reads":  holdersAlone,

	"commits.search":   needsClaim,
	"memories.list":    needsClaim,
	"memories.recall":  needsClaim,
	"tasks.briefing":   needsClaim,
	"tasks.uncomplete": needsClaim,

	"commits.create":  writesMemory,
	"memories.create": writesMemory,
}
