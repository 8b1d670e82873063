package leases

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// periods are in days, back from now.
var periods = []int{protocol.DefaultCostDays, 1, 7, 365}

// costs shows what was used in a period, by one group at a time.
type costs struct {
	*widget.List[protocol.CostRow]
	host  screen.Host
	by    protocol.CostGroup
	days  int
	total data.Query[protocol.Costs]
}

func newCosts(host screen.Host) *costs {
	m := &costs{host: host, by: protocol.CostGroups[0], days: periods[0]}
	m.List = widget.NewList(widget.ListConfig[protocol.CostRow]{
		Name:    "Cost",
		Columns: []look.Column{{Title: "FOR"}, {Title: "TOKENS", Width: 7, Right: true}, {Title: "COST", Width: 7, Right: true, Grows: true}},
		ID:      func(row protocol.CostRow) string { return fmt.Sprint(row.TaskID, "/", row.Name) },
		Cells: func(row protocol.CostRow) []look.Line {
			return []look.Line{costSubject(row), look.Muted.Text(protocol.TokenCount(row.Tokens())), price(row.Spent)}
		},
		Copy: func(row protocol.CostRow) string { return row.Words() },
	})
	return m
}

func costSubject(row protocol.CostRow) look.Line {
	return look.Join(" ", render.Number(row.TaskNumber), look.VoiceOf(row.Untrusted, false).Cell(cmp.Or(row.Name, "No project")))
}

// price ends in a plus where some of the tokens have none.
func price(spent protocol.Spent) look.Line {
	if spent.CostUSD == nil {
		return ""
	}
	return look.Plain.Text(protocol.Dollars(*spent.CostUSD)) + look.Muted.Text("+").If(spent.UnpricedTokens > 0)
}

func (m *costs) Load() {
	s := m.host.Session()
	query := protocol.CostQuery{By: m.by}
	if m.days != protocol.DefaultCostDays { // the daemon knows where those days begin
		query.Since = protocol.At(s.Now().Time().Truncate(15*time.Minute).AddDate(0, 0, -m.days))
	}
	rows := func(ctx context.Context, daemon protocol.Invoker) ([]protocol.CostRow, error) {
		found, err := protocol.CostsList.Call(ctx, daemon, query)
		return found.Rows, err
	}
	m.Watch(s, data.Request[[]protocol.CostRow]{Key: query, Fetch: rows}, data.Lowest.On(data.RunEvents))
	m.total.Watch(s, data.Read(protocol.CostsList, protocol.CostQuery{Since: query.Since}), data.Lowest.On(data.RunEvents))
	m.Note = look.Muted.Textf("by %s, %s", m.by, look.Count(m.days, "day"))
}

func (m *costs) Preview(p *look.Page) look.Line {
	row := m.Current()
	p.Add(costSubject(row))
	p.Gap()
	drawSpent(p, row.Spent)
	p.Heading("In all", look.Muted.Text("the last "+look.Count(m.days, "day")))
	drawSpent(p, m.total.Value.Total)
	return look.Title.Text("Cost")
}

func drawSpent(p *look.Page, spent protocol.Spent) {
	if spent.CostUSD != nil {
		p.Field("Cost", look.Plain.Text(protocol.Dollars(*spent.CostUSD)))
	}
	if spent.InputTokens != nil && spent.OutputTokens != nil {
		p.Field("Tokens", look.Plain.Textf("%s in, %s out", protocol.TokenCount(*spent.InputTokens), protocol.TokenCount(*spent.OutputTokens)))
	}
	if spent.UnpricedTokens > 0 {
		p.Field("No price", look.Plain.Textf("for %s of the tokens", protocol.TokenCount(spent.UnpricedTokens)))
	}
}

func (m *costs) Empty(p *look.Page) {
	p.Advice("No run reported any use in this period.", look.Hint("t", "shows another."))
}

func (m *costs) Actions() []widget.Action {
	row := m.Current()
	nextGroup := after(protocol.CostGroups, m.by)
	return []widget.Action{
		taskview.OpenAction(m.host, row.TaskID, row.TaskNumber).Or("enter"),
		widget.Key("b", "by "+string(nextGroup), func() {
			m.by = nextGroup
			m.MayMove = true
		}),
		widget.Key("t", "period", func() {
			m.days = after(periods, m.days)
			m.MayMove = true
		}),
	}
}

// after goes round a list.
func after[T comparable](all []T, current T) T { return all[(slices.Index(all, current)+1)%len(all)] }
