package ingress

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"delta/daemon/resource"
	"delta/protocol"
	"delta/store"
)

// rejection is a refusal with the status that it has in the log.
type rejection struct {
	status protocol.IngressStatus
	err    *protocol.Error
}

func reject(status protocol.IngressStatus, code protocol.Code, format string, args ...any) *rejection {
	return &rejection{status, code.Errorf(format, args...)}
}

// draft is a task that a payload asks for. It is made unless the source has seen one of its keys.
type draft struct {
	content, description string
	keys                 []string
}

// reading is what a source makes of a body, before the database is asked.
type reading struct {
	drafts   []draft
	leftOut  string // why there are fewer drafts than items
	rejected *rejection
}

// texts points to all that the payload supplies.
func (in reading) texts() []*string {
	var texts []*string
	for i := range in.drafts {
		texts = append(texts, &in.drafts[i].content, &in.drafts[i].description)
	}
	return texts
}

func (m message) read(bodyHash string) (out reading) {
	settings := m.source.Settings
	items, rejected := itemsOf(m.body, settings.Template.Each)
	if rejected != nil {
		return reading{rejected: rejected}
	}
	if len(items) == 0 {
		return reading{leftOut: fmt.Sprintf("the payload has no items at %s", settings.Template.Each)}
	}
	var blank *rejection
	for i, item := range items {
		if failed := slices.IndexFunc(settings.Filters, func(f protocol.Filter) bool { return !item.passes(f) }); failed >= 0 {
			out.leftOut = cmp.Or(out.leftOut, fmt.Sprintf("the filter `%s` does not hold", settings.Filters[failed]))
			continue
		}
		// Every worker sees a title, so outside text gets one line there.
		fill := item.filling(settings.Template.Content)
		content := oneLine(settings.Template.Content.Expand(protocol.MaxContent, func(path string) string { return oneLine(fill(path)) }))
		if content == "" {
			blank = reject(protocol.IngressBlankTitle, protocol.Invalid, "the task's title would be blank: the payload has no text at the paths in template.content")
			out.leftOut = cmp.Or(out.leftOut, blank.err.Message)
			continue
		}
		description := settings.Template.Description.Expand(protocol.MaxIngressDescription, item.filling(settings.Template.Description))
		out.drafts = append(out.drafts, draft{content, strings.TrimSpace(description), m.keys(bodyHash, i, item)})
	}
	if len(out.drafts) == 0 {
		out.rejected = blank
	} else if left := len(items) - len(out.drafts); left > 0 {
		out.leftOut = fmt.Sprintf("%d of %d items left out: %s", left, len(items), out.leftOut)
	}
	return out
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func itemsOf(body []byte, each string) (items []payload, rejected *rejection) {
	whole, rejected := parsePayload(body)
	if rejected != nil || each == "" {
		return []payload{whole}, rejected
	}
	if list := whole.at(each); list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool {
			items = append(items, payload{item})
			return len(items) <= protocol.MaxPayloadItems
		})
	}
	if len(items) > protocol.MaxPayloadItems {
		return nil, reject(protocol.IngressTooMany, protocol.TooLarge, "the list at %s has more than %d items; send fewer at a time", each, protocol.MaxPayloadItems)
	}
	return items, nil
}

// keys returns the ways to know an item again. The body's hash is always one, because it alone catches a replay of a
// request whose delivery id was not signed.
func (m message) keys(bodyHash string, position int, item payload) []string {
	place := strconv.Itoa(position)
	keys := []string{digest("body", place, bodyHash)}
	if id := m.header.Get(m.scheme().deliveryID); id != "" {
		keys = append(keys, digest("delivery", place, id))
	}
	// A key whose placeholders all came up empty would make unrelated events look the same.
	template := m.source.Settings.Template.DedupeKey
	names := template.Names()
	parts := []string{"key", string(template)}
	known := template != "" && len(names) == 0
	fill := item.filling(template)
	for _, name := range names {
		text := fill(name)
		parts = append(parts, text)
		known = known || text != ""
	}
	if known {
		keys = append(keys, digest(parts...))
	}
	return keys
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func hashOf(body []byte) string { return fmt.Sprintf("%x", sha256.Sum256(body)) }

// fields routes a draft by the source alone. An event is not lost because its project or assignee has been removed.
func (d draft) fields(directory *store.Directory, settings protocol.SourceSettings) protocol.TaskFields {
	f := protocol.TaskFields{Content: d.content, Description: d.description, Priority: settings.Template.Priority, Labels: settings.Template.Labels}
	f.ProjectID, f.AssignedTo = resource.Surviving(directory, settings.Project, settings.Assignee)
	return f
}

// outcome is a reading, set against what the source has seen.
type outcome struct {
	status  protocol.IngressStatus
	detail  string
	earlier int64 // the task of the first draft that was seen before
}

// outcome sums up a reading that made that many tasks.
func (in reading) outcome(made int, earlier int64) outcome {
	switch {
	case in.rejected != nil:
		return outcome{status: in.rejected.status, detail: in.rejected.err.Message}
	case made > 0:
		return outcome{status: protocol.IngressCreated, detail: in.leftOut}
	case earlier != 0:
		return outcome{status: protocol.IngressDuplicate, detail: fmt.Sprintf("the same event made task %d", earlier), earlier: earlier}
	}
	return outcome{status: protocol.IngressFiltered, detail: in.leftOut}
}

// foresee returns the drafts that a delivery would make tasks of.
func (in reading) foresee(r *store.Reader, source protocol.ID) ([]draft, outcome, error) {
	var fresh []draft
	var firstEarlier int64
	taken := map[string]bool{}
	for _, d := range in.drafts {
		earlier, err := r.IngressTask(source, d.keys)
		if err != nil {
			return nil, outcome{}, err
		}
		firstEarlier = cmp.Or(firstEarlier, earlier)
		if earlier != 0 || slices.ContainsFunc(d.keys, func(key string) bool { return taken[key] }) {
			continue
		}
		fresh = append(fresh, d)
		for _, key := range d.keys {
			taken[key] = true
		}
	}
	return fresh, in.outcome(len(fresh), firstEarlier), nil
}
