package connect

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tailscale/hujson"
)

// item points at the text around a member of an object or an element of a list. After the last item, text that is not
// nil stands for a trailing comma.
type item struct {
	name          string
	before, after *hujson.Extra
}

// itemsOf also returns the text before the container's closing bracket.
func itemsOf(container *hujson.Value) (items []item, closing *hujson.Extra) {
	if object, ok := container.Value.(*hujson.Object); ok {
		for i := range object.Members {
			m := &object.Members[i]
			items = append(items, item{m.Name.Value.(hujson.Literal).String(), &m.Name.BeforeExtra, &m.Value.AfterExtra})
		}
		return items, &object.AfterExtra
	}
	list := container.Value.(*hujson.Array)
	for i := range list.Elements {
		items = append(items, item{strconv.Itoa(i), &list.Elements[i].BeforeExtra, &list.Elements[i].AfterExtra})
	}
	return items, &list.AfterExtra
}

// appendItem puts the new item below any comments at the container's end, which are about what came before.
func appendItem(container *hujson.Value, name string, value hujson.ValueTrimmed, outer, indent string) {
	items, closing := itemsOf(container)
	before := joinExtra(*closing, hujson.Extra("\n"+outer+indent))
	added := hujson.Value{Value: value}
	if len(items) > 0 && *items[len(items)-1].after != nil {
		added.AfterExtra = hujson.Extra{}
	}
	*closing = hujson.Extra("\n" + outer)
	switch c := container.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(" ")
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		c.Elements = append(c.Elements, added)
	}
}

// removeItem keeps the comments beside the item, which may be about its neighbours.
func removeItem(container *hujson.Value, name string) {
	items, closing := itemsOf(container)
	i := slices.IndexFunc(items, func(it item) bool { return it.name == name })
	next := closing
	if i < len(items)-1 {
		next = items[i+1].before
	}
	*next = joinExtra(*items[i].before, joinExtra(*items[i].after, *next))
	switch {
	case len(items) == 1 && closing.IsStandard():
		*closing = nil
	case i > 0 && next == closing && *items[i].after == nil:
		*closing = joinExtra(*items[i-1].after, *closing)
		*items[i-1].after = nil
	case i > 0 && next == closing && *items[i-1].after == nil:
		*items[i-1].after = hujson.Extra{}
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// joinExtra puts the comments of the first text in front of the second, and keeps a line comment from swallowing it.
func joinExtra(first, second hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(first, blanks)
	if len(comments) > 0 && !bytes.HasPrefix(second, []byte("\n")) {
		return slices.Concat(hujson.Extra(comments), hujson.Extra("\n"), second)
	}
	return slices.Concat(hujson.Extra(comments), second)
}
