package daemon_test

import "delta/protocol"

// row says who may call an operation with some params. Each $name in them is made afresh; see [world.make].
//
// Callers are letters: n for nobody, w for a worker that has nothing to do with $task, h for its holder, c for a
// coordinator, a for an admin and o for an operator.
type row struct {
	allowed string
	params  string
	// orElse is a refusal that an allowed caller may get, because it comes after the check of permission.
	orElse protocol.Code
}

const (
	onTask       = `{"id":"$task"}`
	onRun        = `{"id":"$running","run":1}`
	someCommit   = "0123456789abcdef0123456789abcdef01234567"
	withOwnTask  = `{"task_id":"$task","agent_id":"$reader"}`
	withEvidence = `"evidence":[{"kind":"command_output","ref":"ok"}]`
	ruleLogic    = `"event":"task.assigned","conditions":[{"field":"label","op":"has","value":"never"}],"actions":[{"type":"add_label","label":"x"}]`
)

var rows = map[string]row{
	"health":       {allowed: "nwhcao"},
	"ready":        {allowed: "nwhcao"},
	"setup.status": {allowed: "nwhcao"},
	"setup":        {params: `{"name":"$name","passphrase":"long enough"}`},
	"login":        {allowed: "nwhcao", params: `{"name":"boss","passphrase":"correct horse battery"}`},
	"logout":       {allowed: "o"},

	"operators.list":       {allowed: "o"},
	"operators.create":     {allowed: "o", params: `{"name":"$name","passphrase":"long enough"}`},
	"operators.delete":     {allowed: "o", params: `{"id":"$operator"}`},
	"operators.passphrase": {allowed: "o", params: `{"old_passphrase":"correct horse battery","passphrase":"correct horse battery"}`},

	"agents.me":         {allowed: "whcao"},
	"agents.list":       {allowed: "cao"},
	"agents.create":     {allowed: "ao", params: `{"name":"$name"}`},
	"agents.get":        {allowed: "hao", params: `{"id":"holder"}`},
	"agents.update":     {allowed: "ao", params: `{"id":"$agent","role":"admin"}`},
	"agents.rotate_key": {allowed: "o", params: `{"id":"$agent"}`},
	"agents.delete":     {allowed: "ao", params: `{"id":"$agent"}`},

	"projects.list":   {allowed: "whcao"},
	"projects.get":    {allowed: "whcao", params: `{"id":"$project"}`},
	"projects.create": {allowed: "ao", params: `{"name":"$name"}`},
	"projects.update": {allowed: "ao", params: `{"id":"$project","color":"red"}`},
	"projects.delete": {allowed: "ao", params: `{"id":"$project"}`},

	"tasks.create":      {allowed: "whcao", params: `{"content":"new","labels":["x"],"depends_on":["$task"]}`},
	"tasks.get":         {allowed: "hcao", params: onTask},
	"tasks.update":      {allowed: "hao", params: `{"id":"$task","priority":1}`},
	"tasks.delete":      {allowed: "ao", params: onTask},
	"tasks.delegate":    {allowed: "hao", params: `{"id":"$task","content":"part"}`},
	"tasks.chain":       {allowed: "hcao", params: onTask},
	"tasks.children":    {allowed: "hcao", params: onTask},
	"tasks.origin":      {allowed: "hcao", params: onTask},
	"tasks.list":        {allowed: "whcao", params: `{"search":"$canary","include":"pagination"}`},
	"tasks.dedup":       {allowed: "whcao", params: `{"content":"$canary","threshold":0}`},
	"tasks.claim":       {allowed: "whca", params: `{"labels":["absent"]}`},
	"tasks.claim_by_id": {allowed: "whca", params: `{"id":"$free"}`},
	"tasks.heartbeat":   {allowed: "h", params: onTask},
	"tasks.state":       {allowed: "h", params: `{"id":"$task","state":"errored"}`},
	"tasks.release":     {allowed: "hao", params: onTask},
	"tasks.complete":    {allowed: "hao", params: `{"id":"$task",` + withEvidence + `}`},
	"tasks.uncomplete":  {allowed: "hao", params: `{"id":"$done"}`},
	"tasks.review":      {allowed: "o", params: `{"id":"$done","verdict":"accept"}`},
	"tasks.unpark":      {allowed: "o", params: `{"id":"$parked"}`},
	"tasks.briefing":    {allowed: "ho", params: `{"id":"$remembering","agent_id":"$reader"}`},
	"leases.await":      {allowed: "h", params: `{"id":"$task","claim_generation":1}`},
	"claims.status":     {allowed: "whcao"},
	"claims.pause":      {allowed: "o"},
	"claims.resume":     {allowed: "o"},

	"tasks.create_many":        {allowed: "whcao", params: `{"tasks":[{"content":"new"}]}`},
	"tasks.complete_and_claim": {allowed: "ha", params: `{"id":"$task",` + withEvidence + `,"next":{"labels":["absent"]}}`},
	"plans.create":             {allowed: "whcao", params: `{"markdown":"- part","title":"plan"}`},
	"plans.get":                {allowed: "hcao", params: onTask},
	"plans.approve":            {allowed: "o", params: onTask, orElse: protocol.Conflict},

	"comments.list":   {allowed: "hcao", params: onTask},
	"comments.create": {allowed: "hcao", params: `{"id":"$task","content":"hello"}`},
	"links.list":      {allowed: "hcao", params: onTask},
	"links.create":    {allowed: "hao", params: `{"id":"$task","kind":"branch","ref":"fix"}`},
	"links.delete":    {allowed: "hao", params: `{"id":"$task","link_id":"$link"}`},

	"decisions.ask":      {allowed: "hao", params: `{"id":"$task","question":"Go?","options":["yes"]}`},
	"decisions.get":      {allowed: "hcao", params: `{"id":"$decision"}`},
	"decisions.list":     {allowed: "whcao"},
	"decisions.answer":   {allowed: "o", params: `{"id":"$decision","answer":"yes"}`},
	"decisions.link":     {allowed: "o", params: `{"id":"$decision"}`},
	"decisions.withdraw": {allowed: "ho", params: `{"id":"$decision"}`},

	"events.list":     {allowed: "whcao", params: `{"latest":true,"limit":20}`},
	"fleet.attention": {allowed: "whcao"},
	"stats":           {allowed: "whcao"},
	"usage":           {allowed: "whcao"},
	"report.get":      {allowed: "o"},
	"report.attend":   {allowed: "o"},
	"inbox.list":      {allowed: "o"},
	"activity.get":    {allowed: "o"},

	"context.get":       {allowed: "hcao", params: `{"id":"$knowing","include":"provenance"}`},
	"context.facts":     {allowed: "hcao", params: `{"id":"$knowing"}`},
	"context.history":   {allowed: "hcao", params: `{"id":"$knowing"}`},
	"context.search":    {allowed: "whcao", params: `{"q":"$canary"}`},
	"context.write":     {allowed: "hao", params: `{"id":"$task","context":{"step":1}}`},
	"context.supersede": {allowed: "hao", params: `{"id":"$knowing","key":"finding"}`},
	"context.dispute":   {allowed: "hao", params: `{"id":"$knowing","key":"finding","reason":"no"}`},
	"context.settle":    {allowed: "o", params: `{"id":"$disputed","key":"finding","verdict":"keep"}`},

	"evidence.settings":       {allowed: "o"},
	"evidence.set_repository": {allowed: "o", params: `{"project_id":"$project"}`},
	"evidence.set_hosts":      {allowed: "o", params: `{"hosts":[]}`},
	"evidence.check":          {allowed: "o", params: `{"id":"$done"}`},
	"evidence.diff":           {allowed: "o", params: `{"id":"$done","index":0}`, orElse: protocol.Invalid},

	"history.verify":   {allowed: "ao"},
	"history.recount":  {allowed: "ao"},
	"history.erase":    {allowed: "o", params: `{"text":"nowhere to be found"}`},
	"refusals.list":    {allowed: "o"},
	"refusals.dismiss": {allowed: "o", params: `{"agent_id":"worker"}`},

	"channels.list":       {allowed: "o"},
	"channels.create":     {allowed: "o", params: `{"name":"$name","kind":"webhook","url":"$receiver"}`},
	"channels.update":     {allowed: "o", params: `{"id":"$channel","active":false}`},
	"channels.delete":     {allowed: "o", params: `{"id":"$channel"}`},
	"channels.test":       {allowed: "o", params: `{"id":"$channel"}`},
	"channels.deliveries": {allowed: "o", params: `{"id":"$channel"}`},

	"webhooks.list":       {allowed: "ao"},
	"webhooks.create":     {allowed: "ao", params: `{"url":"$receiver","events":["task.assigned"]}`, orElse: protocol.Invalid},
	"webhooks.update":     {allowed: "o", params: `{"id":"$webhook","active":false}`},
	"webhooks.test":       {allowed: "o", params: `{"id":"$webhook"}`},
	"webhooks.delete":     {allowed: "o", params: `{"id":"$webhook"}`},
	"webhooks.deliveries": {allowed: "ao", params: `{"id":"$webhook"}`},

	"notes.list":       {allowed: "o"},
	"notes.create":     {allowed: "o", params: `{"text":"x","agent_id":"$agent"}`},
	"notes.delete":     {allowed: "o", params: `{"id":"$note"}`},
	"memories.inspect": {allowed: "o", params: `{"id":"$memory"}`},

	"memories.create": {allowed: "h", params: `{"task_id":"$task","text":"$name"}`},
	"memories.recall": {allowed: "ho", params: `{"task_id":"$remembering","agent_id":"$reader","query":"remembered"}`},
	"memories.list":   {allowed: "ho", params: withOwnTask},
	"memories.reads":  {allowed: "ho", params: `{"id":"$memory"}`},
	"memories.forget": {allowed: "ho", params: `{"id":"$memory"}`},
	"commits.create":  {allowed: "h", params: `{"task_id":"$task","workflow":"fix","notes":"done"}`},
	"commits.search":  {allowed: "ho", params: withOwnTask},
	"commits.reads":   {allowed: "ho", params: `{"id":"$commit"}`},
	"commits.forget":  {allowed: "o", params: `{"id":"$commit"}`},

	"conversations.open":   {allowed: "whca", params: `{"key":"$name","title":"A talk"}`},
	"workflows.get":        {allowed: "hcao", params: `{"id":"$flowing"}`},
	"workflows.start":      {allowed: "h", params: `{"id":"$task","workflow":"refund"}`},
	"workflows.checkpoint": {allowed: "h", params: `{"id":"$flowing","step":"one"}`},
	"workflows.close":      {allowed: "h", params: `{"id":"$flowing"}`},
	"reservations.add":     {allowed: "h", params: `{"id":"$task","patterns":["$name/*.go"]}`},
	"reservations.remove":  {allowed: "h", params: `{"id":"$task","patterns":["$name/*.go"]}`},
	"reservations.list":    {allowed: "whcao"},
	"output.show":          {allowed: "h", params: `{"id":"$task","lines":["building"]}`},
	"output.get":           {allowed: "cao", params: onTask},

	"words.unheard":      {allowed: "h", params: onTask},
	"words.heard":        {allowed: "h", params: `{"id":"$task","ids":[]}`},
	"runs.start":         {allowed: "h", params: `{"id":"$task","harness":"sh"}`},
	"runs.list":          {allowed: "hcao", params: `{"id":"$running"}`},
	"runs.get":           {allowed: "hcao", params: onRun},
	"runs.update":        {allowed: "h", params: onRun},
	"runs.finish":        {allowed: "h", params: `{"id":"$running","run":1,"outcome":"stopped"}`},
	"runs.excuse":        {allowed: "h", params: onRun, orElse: protocol.Conflict},
	"runs.append_log":    {allowed: "h", params: `{"id":"$running","run":1,"piece":1,"text":"building"}`},
	"runs.log":           {allowed: "hcao", params: onRun},
	"runs.private_paths": {allowed: "whcao"},
	"runs.live":          {allowed: "cao"},
	"tasks.hold":         {allowed: "o", params: `{"id":"$running"}`},
	"tasks.interrupt":    {allowed: "o", params: `{"id":"$running","note":"not that way"}`},
	"tasks.restart":      {allowed: "o", params: `{"id":"$running"}`},
	"runners.attend":     {allowed: "h", params: `{"id":"$runner","machine":"box","harness":"sh","jobs":1}`},
	"runners.leave":      {allowed: "h", params: `{"id":"$runner"}`},
	"runners.list":       {allowed: "cao"},
	"runners.pause":      {allowed: "o", params: `{"id":"$runner"}`},
	"runners.resume":     {allowed: "o", params: `{"id":"$runner"}`},
	"costs.list":         {allowed: "cao", params: `{"by":"task"}`},
	"costs.of_task":      {allowed: "cao", params: `{"id":"$running"}`},
	"budgets.list":       {allowed: "cao"},
	"budgets.set":        {allowed: "o", params: `{"task_id":"$task","cost_usd":5}`},
	"outages.dismiss":    {allowed: "o", params: `{"id":"holder"}`},
	"changes.upload":     {allowed: "h", params: `{"id":"$running","run":1,"part":"diff","piece":1,"data":"Kw=="}`},
	"changes.save":       {allowed: "h", params: `{"id":"$running","run":1,"base":"` + someCommit + `","head":"` + someCommit + `"}`},
	"changes.get":        {allowed: "hcao", params: `{"id":"$changed"}`},
	"changes.download":   {allowed: "hcao", params: `{"id":"$changed","run":1,"part":"diff","piece":1}`},
	"changes.groundwork": {allowed: "h", params: onTask},
	"changes.checked":    {allowed: "h", params: `{"id":"$checkable","run":1,"head":"` + someCommit + `","command":"true"}`},
	"changes.forecast":   {allowed: "h", params: `{"id":"$checkable","run":1}`},
	"landings.list":      {allowed: "cao"},
	"landings.work":      {allowed: "h", params: `{"id":"$landing"}`},
	"landings.lease":     {allowed: "h", params: `{"id":"$landing","holder":"here"}`},
	"landings.report":    {allowed: "h", params: `{"id":"$accepted","run":1,"status":"landed"}`},
	"tasks.revert":       {allowed: "o", params: `{"id":"$accepted"}`, orElse: protocol.Conflict},
	"projects.configure": {allowed: "o", params: `{"id":"$project","repository":{"git_dir":"/src/.git"},"base":"main","land":"off"}`},
	"projects.settings":  {allowed: "whcao"},

	"ingress.presets":    {allowed: "ao"},
	"ingress.list":       {allowed: "ao"},
	"ingress.create":     {allowed: "ao", params: `{"name":"$name","template":{"content":"{{title}}"}}`},
	"ingress.get":        {allowed: "ao", params: `{"id":"$source"}`},
	"ingress.update":     {allowed: "o", params: `{"id":"$source","rotate_secret":true}`},
	"ingress.delete":     {allowed: "o", params: `{"id":"$source"}`},
	"ingress.deliveries": {allowed: "ao", params: `{"id":"$source"}`},
	"ingress.test":       {allowed: "ao", params: `{"id":"$source","payload":"{\"title\":\"x\"}"}`},

	"rules.list":   {allowed: "ao"},
	"rules.create": {allowed: "ao", params: `{"name":"$name",` + ruleLogic + `}`},
	"rules.test":   {allowed: "ao", params: `{` + ruleLogic + `}`},
	"rules.get":    {allowed: "ao", params: `{"id":"$rule"}`},
	"rules.update": {allowed: "o", params: `{"id":"$rule","active":false}`},
	"rules.delete": {allowed: "o", params: `{"id":"$rule"}`},
	"rules.runs":   {allowed: "ao", params: `{"id":"$rule"}`},

	"recurrences.list":   {allowed: "whcao"},
	"recurrences.create": {allowed: "whcao", params: `{"content":"daily","rule_type":"daily"}`},
	"recurrences.get":    {allowed: "hcao", params: `{"id":"$recurrence"}`},
	"recurrences.tasks":  {allowed: "hcao", params: `{"id":"$recurrence"}`},
	"recurrences.update": {allowed: "hao", params: `{"id":"$recurrence","active":false}`},
	"recurrences.delete": {allowed: "hao", params: `{"id":"$recurrence"}`},
}
