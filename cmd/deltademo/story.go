package main

import (
	"delta/agent"
	"delta/protocol"
)

// The agents that the story singles out.
const (
	planner = "planner"
	onCall  = "ops-2"
	standby = "ops-1"
	crasher = "ops-3"
)

// casting is an agent's place in the team. One with a project gets chores there.
type casting struct {
	name, description, project string
	modules, labels            []string
}

var cast = []casting{
	{name: "api-1", description: "Accounts and storage", project: "api", modules: []string{"users", "sessions", "tokens"}},
	{name: "api-2", description: "Orders", project: "api", modules: []string{"orders", "carts", "coupons"}},
	{name: "api-3", description: "Payments", project: "api", modules: []string{"payments", "invoices", "tax"}},
	{name: "api-4", description: "Catalogue", project: "api", modules: []string{"search", "stock", "prices"}},
	{name: "web-1", description: "Checkout pages", project: "web", modules: []string{"checkout", "basket", "receipts"}},
	{name: "web-2", description: "Account pages", project: "web", modules: []string{"login", "profile", "wishlist"}},
	{name: "web-3", description: "Admin pages", project: "web", modules: []string{"reports", "export", "dashboard"}},
	{name: "ops-4", description: "Background jobs", project: "ops", modules: []string{"backups", "mailer", "queue"}},
	{name: standby, description: "Releases"},
	{name: onCall, description: "On call for CI"},
	{name: crasher, description: "Releases"},
	{name: planner, description: "Splits features and hands out upkeep", labels: []string{"plan"}},
}

const releaseNotes = "Released 2.14 to production. The canary saw no new errors."

const redirectBefore = `package auth

import "net/http"

// AfterLogin sends the user on to the page that they asked for.
func AfterLogin(w http.ResponseWriter, r *http.Request) {
	next := r.URL.Query().Get("next")
	http.Redirect(w, r, next, http.StatusFound)
}
`

const redirectAfter = `package auth

import (
	"net/http"
	"net/url"
)

// AfterLogin sends the user on to the page that they asked for, or home.
func AfterLogin(w http.ResponseWriter, r *http.Request) {
	next, err := url.Parse(r.URL.Query().Get("next"))
	if err != nil || !isOurs(next) || next.Path == "/login" {
		next = &url.URL{Path: "/"}
	}
	http.Redirect(w, r, next.String(), http.StatusSeeOther)
}
`

func task(project, assignee string, priority int, content, description string) protocol.TaskFields {
	return protocol.TaskFields{
		Content: content, Description: description, ProjectID: protocol.ID(project), AssignedTo: protocol.ID(assignee), Priority: &priority,
	}
}

func reviewed(fields protocol.TaskFields) protocol.TaskFields {
	fields.Review = true
	fields.EvidencePolicy = protocol.EvidenceRequired
	return fields
}

func sentBack(t protocol.Task) bool { return t.HandoffByOperator != "" }

func migration() part {
	return part{
		TaskFields: task("api", "api-1", 1, "Migrate the users table", "Move `users` to the new key type.\n\n- keep the table **writable** throughout\n- backfill in batches of 5,000\n- decide what becomes of `legacy_id`"),
		script: []agent.Call{
			observed("legacy_id_readers", "none in the last 30 days of the query log"),
			reserve("migrations/", "api/users/*.sql"),
			ask("Drop users.legacy_id now, or keep it for one release?", "Drop it now", "Keep it one release"),
			edit("migrations/0042_users.sql", "Give users the new key type", "ALTER TABLE users ADD COLUMN key uuid;\nCREATE UNIQUE INDEX CONCURRENTLY users_key ON users (key);\n"),
			runs("shop migrate --dry-run", "0042_users: 412,880 rows", "longest lock: 38 ms"),
			record("migrate", "Moved users to the new key type, with no lock over 40 ms"),
			finish("Migrated, and dealt with legacy_id as you decided."),
		},
	}
}

func flakyTest() part {
	return part{
		TaskFields: task("web", "web-1", 2, "Fix the flaky checkout test", "`TestCheckoutPays` fails about **one run in twenty** on CI, and never on a laptop."),
		script: []agent.Call{
			runs("go test -count=40 -run CheckoutPays ./web/checkout", "--- FAIL: TestCheckoutPays (30.00s)", "    the payment sandbox timed out"),
			observed("cause", "the payment sandbox takes over 30 s about once in 20 calls"),
			ask("The payment sandbox makes the test flaky. What should replace it?", "A local fake of the payment API", "Recorded responses", "Nothing: retry the call"),
			test("web/checkout", "CheckoutPays", "CheckoutDeclines"),
			record("test", "Made TestCheckoutPays steady: 400 runs without a failure"),
			finish("400 runs without a failure."),
		},
	}
}

func loginRedirect() part {
	return part{
		TaskFields: reviewed(task("web", "web-2", 1, "Fix the login redirect", "After signing in, people are sent back to `/login`, or to **any site** that `next` names.")),
		later:      sentBack,
		script: []agent.Call{
			edit("auth/redirect.go", "Redirect only to our own pages after login", redirectAfter),
			remember("lesson", "auth.AfterLogin trusted the next parameter; isOurs now checks every redirect."),
			record("fix", "Stopped the login loop and the open redirect"),
			finish("It now redirects only to our own pages, and never back to /login."),
		},
	}
}

func falseClaim() part {
	return part{
		TaskFields: reviewed(task("web", "web-3", 2, "Fix commas in the CSV export", "An address with a comma shifts every later column.")),
		later:      sentBack,
		script:     []agent.Call{call("cite_old_commit", nothing{}), finish("Fixed and committed. All tests pass.")},
	}
}

func hopeless() part {
	return part{
		TaskFields: task("api", "api-4", 2, "Upgrade the shipping SDK to v5", "v4 loses support at the end of the quarter."),
		later:      func(t protocol.Task) bool { return t.ClaimGeneration > protocol.FailuresToPark },
		script:     []agent.Call{giveUp("The SDK's registry refuses our token, and only a person can renew it.")},
	}
}

func rateLimit() part {
	return part{
		TaskFields: task("api", "api-3", 2, "Batch the calls to the tax service", "One call for each order line gets us throttled at peak."),
		script: []agent.Call{
			call("dispute", fact{"tax_rate_limit", "The service answered 429 at 60 requests a second in today's load test."}),
			reserve("api/tax/"),
			runs("shop loadtest tax --batch 20", "warming up", "20 requests a second: ok", "40 requests a second: ok", "55 requests a second: ok", "60 requests a second: 429"),
			remember("fact", "The tax service throttles at about 60 requests a second, whatever its contract says."),
			test("api/tax", "BatchSplits", "BatchKeepsOrder", "BatchRetries", "Throttled"),
			record("speed", "Batched tax calls by 20, which stays under the service's real limit"),
			finish("Calls go in batches of 20."),
		},
	}
}

func feature() part {
	fields := task("web", planner, 2, "Add guest checkout", "People should be able to pay **without an account**.")
	fields.Labels = []string{"plan"}
	return part{
		TaskFields: fields,
		later:      func(t protocol.Task) bool { return t.ClaimGeneration > 1 },
		script:     []agent.Call{call("split", nothing{})},
	}
}

func guestCheckoutParts() []part {
	step := func(project, assignee, content, module string, tests ...string) part {
		return part{TaskFields: task(project, assignee, 2, content, ""), script: []agent.Call{
			reserve(module + "/"), test(module, tests...), record("feature", content), finish("Done, and the tests pass."),
		}}
	}
	return []part{
		step("api", "api-2", "Allow orders with no account", "api/orders", "GuestOrder", "GuestNeedsEmail", "GuestCannotSaveCard", "GuestOrderLookup", "MergeOnSignUp"),
		step("web", "web-3", "Add the guest form to checkout", "web/guest", "GuestForm", "GuestFormErrors", "GuestFormKeyboard"),
		step("ops", "ops-4", "Mail receipts to guests", "ops/receipts", "GuestReceipt", "GuestUnsubscribe"),
	}
}
