package facts

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const defaultKeyPage = 25

// summaryKeys are those whose values a summary shows.
var summaryKeys = []string{"current_state", "next_step"}

func list(r *store.Reader, by *store.Actor, in protocol.ByID) ([]protocol.Fact, error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	return Current(r, t)
}

func get(r *store.Reader, by *store.Actor, in protocol.ContextQuery) (protocol.TaskContext, error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return protocol.TaskContext{}, err
	}
	return read(r, t, in)
}

func read(r *store.Reader, t *store.Task, in protocol.ContextQuery) (protocol.TaskContext, error) {
	current, err := Current(r, t)
	if err != nil {
		return protocol.TaskContext{}, err
	}
	out := protocol.TaskContext{Context: protocol.ContextValues{}, Version: t.ContextVersion}
	wanted, err := in.WantedKeys()
	if err != nil {
		return protocol.TaskContext{}, err
	}
	shown := wanted
	if in.View == protocol.ViewSummary {
		out.Keys = keyPage(current, in)
		if wanted == nil {
			shown = summaryKeys
		}
	}
	if in.Include == protocol.IncludeProvenance {
		out.Provenance = map[string]protocol.Provenance{}
	}
	for _, fact := range current {
		if shown == nil || slices.Contains(shown, fact.Key) {
			show(&out, fact)
		}
	}
	if wanted != nil {
		out.MissingKeys = slices.DeleteFunc(slices.Clone(wanted), func(key string) bool { return out.Context[key] != nil })
	}
	return out, nil
}

// show adds a value, and never without its flags.
func show(out *protocol.TaskContext, fact protocol.Fact) {
	out.Context[fact.Key] = fact.Value
	if out.Provenance != nil {
		out.Provenance[fact.Key] = fact.Provenance
	} else if flags := fact.Flags(); flags != nil {
		if out.Flags == nil {
			out.Flags = map[string][]string{}
		}
		out.Flags[fact.Key] = flags
	}
}

func keyPage(current []protocol.Fact, in protocol.ContextQuery) *protocol.ContextKeys {
	page := protocol.NewPage(protocol.Paging{Limit: cmp.Or(in.KeyLimit, defaultKeyPage), Offset: in.KeyOffset}, len(current))
	rest := current[min(page.Offset, len(current)):]
	return &protocol.ContextKeys{Page: *page, Items: work.Each(rest[:min(page.Limit, len(rest))], func(fact protocol.Fact) protocol.ContextKeySize {
		return protocol.ContextKeySize{Key: fact.Key, Chars: utf8.RuneCount(fact.Value)}
	})}
}

func history(r *store.Reader, by *store.Actor, in protocol.FactHistoryQuery) (protocol.FactHistory, error) {
	var out protocol.FactHistory
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return out, err
	}
	before, err := strconv.ParseInt(cmp.Or(in.Cursor, "0"), 10, 64)
	if err != nil || before < 0 {
		return out, protocol.Invalid.Errorf("cursor must be the next_cursor of an earlier page, not %.40q", in.Cursor)
	}
	limit := min(cmp.Or(in.Limit, protocol.MaxFactPage), protocol.MaxFactPage)
	entries, err := r.FactHistory(t.Number, in.Key, before, limit+1)
	if err != nil {
		return out, err
	}
	if len(entries) > limit {
		entries = entries[:limit]
		out.NextCursor = protocol.Text(strconv.FormatInt(entries[limit-1].Number, 10))
	}
	out.Entries = views(r, entries)
	return out, nil
}
