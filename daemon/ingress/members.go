package ingress

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delta/protocol"
)

// filling returns what a template's placeholders stand for in this payload. One that ends in .* lists the members of an
// object that the template does not name otherwise, as for an alert's labels, whose names are not known beforehand.
func (p payload) filling(template protocol.Template) func(path string) string {
	return func(path string) string {
		parent, wildcard := strings.CutSuffix(path, ".*")
		if !wildcard || p.at(path).Exists() {
			return p.text(path)
		}
		object := p.at(parent)
		if !object.IsObject() {
			return ""
		}
		named := template.Names()
		var members []string
		object.ForEach(func(name, value gjson.Result) bool {
			text := scalarOf(value).Text
			if text != "" && !slices.Contains(named, parent+"."+name.Str) {
				members = append(members, name.Str+"="+text)
			}
			return true
		})
		slices.Sort(members)
		return strings.Join(members, ", ")
	}
}
