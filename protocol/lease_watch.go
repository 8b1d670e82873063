package protocol

// LeasesAwait lets a holder stop the moment its lease ends, without following the whole stream.
var LeasesAwait = declare[AwaitLease, LeaseStatus](Spec{Name: "leases.await", Route: "GET /tasks/{id}/lease", Role: Worker,
	Help: "Say whether one of the caller's claims is live, waiting for its end if asked to."})

// AwaitLease reads a claim's status as soon as it is no longer live, or after Wait seconds.
type AwaitLease struct {
	Fence
	Wait float64 `json:"wait,omitzero"`
}

// Validate implements [Validator].
func (a AwaitLease) Validate() error {
	if a.Generation == nil {
		return Invalid.Errorf("claim_generation is required")
	}
	return CheckRange("wait", a.Wait, 0, MaxWaitSeconds)
}

// LeaseStatus says whether a claim is live, and if not, how it ended.
type LeaseStatus struct {
	Live     bool      `json:"live"`
	Ending   EventType `json:"ending,omitzero"`
	EndedBy  string    `json:"ended_by,omitzero"`  // a name
	ByHolder bool      `json:"by_holder,omitzero"` // the holder's own key completed, released or delegated the task
}
