package api

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/protocol/credential"
	"delta/store"
)

// Mask masks the credentials in all the text of what value points to, and returns their kinds. All text passes through
// here before it is stored: an operation's input by itself, and what arrives on another route by a call.
//
// A key of this daemon's that it finds is put before the operators. by is who wrote it.
func (s *Server) Mask(ctx context.Context, by store.ActorNumber, value any) ([]string, error) {
	var m masker
	if err := m.walk(reflect.ValueOf(value), ""); err != nil {
		return nil, err
	}
	return credential.Kinds(m.found), s.reportKeys(ctx, by, m.keys)
}

type masker struct {
	found []credential.Finding
	keys  []string
}

var (
	idType   = reflect.TypeFor[protocol.ID]()
	jsonType = reflect.TypeFor[jsontext.Value]()
)

// walk masks a value in place. tag is that of the nearest field.
func (m *masker) walk(v reflect.Value, tag string) error {
	switch {
	case tag == protocol.MaskNothing, v.Type() == idType, v.IsZero():
		return nil
	case v.Type() == jsonType:
		masked, err := m.maskJSON("", v.Bytes())
		v.SetBytes(masked)
		return err
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(m.maskText(v.String(), tag))
	case reflect.Pointer:
		return m.walk(v.Elem(), tag)
	case reflect.Struct:
		return m.walkFields(v, tag)
	case reflect.Slice:
		return m.walkItems(v, tag)
	case reflect.Map:
		return m.walkMap(v, tag)
	default:
	}
	return nil
}

func (m *masker) walkFields(v reflect.Value, outerTag string) error {
	for i := range v.NumField() {
		field := v.Field(i)
		if !field.CanSet() || field.IsZero() {
			continue
		}
		tag, tagged := v.Type().Field(i).Tag.Lookup(protocol.MaskTag)
		if !tagged {
			tag = outerTag
		}
		if err := m.walk(field, tag); err != nil {
			return err
		}
	}
	return nil
}

func (m *masker) walkItems(v reflect.Value, tag string) error {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return nil
	}
	for i := range v.Len() {
		if err := m.walk(v.Index(i), tag); err != nil {
			return err
		}
	}
	return nil
}

// walkMap refuses a key that holds a credential, because two such keys could be masked alike.
func (m *masker) walkMap(v reflect.Value, tag string) error {
	for key, stored := range v.Seq2() {
		if found := credential.Find(key.String()); len(found) > 0 {
			return protocol.Invalid.Errorf("a key holds a credential (%s); give it another name", found[0].Kind)
		}
		value := reflect.New(stored.Type()).Elem()
		var err error
		if value.Type() == jsonType {
			var masked []byte
			masked, err = m.maskJSON(key.String(), stored.Bytes())
			value.SetBytes(masked)
		} else {
			value.Set(stored)
			err = m.walk(value, tag)
		}
		if err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (m *masker) maskText(text, tag string) string {
	if tag == protocol.MaskAll {
		return m.replace(text, credential.FindAll(text))
	}
	return m.replace(text, credential.Find(text))
}

// maskJSON takes the name under which the whole value is stored, if any.
func (m *masker) maskJSON(key string, value jsontext.Value) (jsontext.Value, error) {
	before := len(m.found)
	masked, err := credential.RewriteJSON(value, nil, func(name, text string) string {
		if value.Kind() == '"' {
			name = key
		}
		return m.replace(text, credential.FindNamed(name, text))
	})
	if err != nil || len(m.found) == before {
		return value, err
	}
	if !jsontext.Value(masked).IsValid() {
		return value, protocol.Invalid.Errorf("two names in one JSON object hold credentials; give them other names")
	}
	return masked, nil
}

func (m *masker) replace(text string, found []credential.Finding) string {
	m.found = append(m.found, found...)
	if len(found) > 0 {
		m.keys = append(m.keys, credential.DeltaKeys(text)...)
	}
	return credential.Replace(text, found)
}

// reportKeys records each key that still works, once.
func (s *Server) reportKeys(ctx context.Context, by store.ActorNumber, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	if err := s.DB.Sync(ctx); err != nil {
		return err
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		hash := HashSecret(key)
		if s.DB.Directory().CredentialOwner(hash, s.DB.Clock.Now()) == nil {
			continue
		}
		if err := s.DB.Write(ctx, func(tx *store.Tx) error { return recordExposure(tx, by, hash) }); err != nil {
			return err
		}
	}
	return nil
}

func recordExposure(tx *store.Tx, by store.ActorNumber, hash string) error {
	known, err := tx.IsExposed(hash)
	if err != nil {
		return err
	}
	owner := tx.CredentialOwner(hash, tx.Now)
	if known || owner == nil {
		return nil
	}
	kind := protocol.AgentKeyExposed
	if owner.IsPerson() {
		kind = protocol.OperatorTokenExposed
	}
	tx.Emit(store.Daemon, kind, 0, protocol.Subject{ID: owner.ID, Name: owner.Name, Note: "written by " + tx.Actor(by).Name})
	return tx.AddExposure(store.Exposure{Hash: hash, WrittenBy: by, At: tx.Now})
}

// maskReply keeps from an agent, and so from its model, the credentials in text that was stored unmasked: by an earlier
// release, by an import, or before its shape was known. A person sees that text, in order to erase it.
func (c *Call) maskReply(encoded []byte, exact []string) ([]byte, error) {
	if c.By == nil || c.By.IsPerson() {
		return encoded, nil
	}
	return credential.MaskJSON(encoded, exact...)
}

// exactMembers lists the JSON names of the fields, at any depth of a type, that must not be masked.
func exactMembers(root reflect.Type) []string {
	var names []string
	seen := map[reflect.Type]bool{}
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if field.Tag.Get(protocol.MaskTag) == protocol.MaskNothing || field.Type == reflect.TypeFor[[]byte]() {
					name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
					names = append(names, name)
				}
				visit(field.Type)
			}
		default:
		}
	}
	visit(root)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
