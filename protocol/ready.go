package protocol

// ReadyCheck is for a load balancer: a daemon can be up while its database is away.
var ReadyCheck = declare[None, Health](Spec{Name: "ready", Route: "GET /ready", Role: Anyone,
	Help: "Say that the daemon can reach its database, or answer 503."})
