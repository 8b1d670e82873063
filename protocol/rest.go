package protocol

import (
	"encoding"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// Place is where an input field travels in a REST request.
type Place int

// The places.
const (
	InBody Place = iota
	InPath
	InQuery
	AsBody // the field is the whole body; tag it `rest:"body"`
)

// Param is an input field as REST carries it.
type Param struct {
	Name  string
	Place Place
	Field reflect.StructField
}

var paramsBySpec sync.Map

// Params lists the operation's input fields. Those that the path does not name travel in the body, or in the query
// where there is no body or one field takes all of it.
func (s *Spec) Params() []Param {
	if known, ok := paramsBySpec.Load(s); ok {
		return known.([]Param)
	}
	var params []Param
	bodyTaken := s.Method() == http.MethodGet || s.Method() == http.MethodDelete
	for _, field := range reflect.VisibleFields(s.In) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		param := Param{Name: name, Field: field}
		if field.Tag.Get("rest") == "body" {
			param.Place = AsBody
			bodyTaken = true
		} else if strings.Contains(s.Route, "{"+name+"}") {
			param.Place = InPath
		}
		params = append(params, param)
	}
	for i := range params {
		if bodyTaken && params[i].Place == InBody {
			params[i].Place = InQuery
		}
	}
	paramsBySpec.Store(s, params)
	return params
}

// Body returns the part of *in that travels as the request's body, or nil if there is none.
func (s *Spec) Body(in any) any {
	for _, param := range s.Params() {
		switch param.Place {
		case AsBody:
			return param.in(in).Addr().Interface()
		case InBody:
			return in
		case InPath, InQuery:
		}
	}
	return nil
}

func (p Param) in(input any) reflect.Value {
	return reflect.ValueOf(input).Elem().FieldByIndex(p.Field.Index)
}

// URL returns the path and query that carry *in, below the prefix.
func (s *Spec) URL(in any) (string, error) {
	path, query := s.Path(), url.Values{}
	for _, param := range s.Params() {
		value := param.in(in)
		switch {
		case param.Place == InPath:
			text := fmt.Sprint(value)
			if strings.Trim(text, ".") == "" {
				return "", NotFound.Errorf("%s is required; %q names nothing", param.Name, text)
			}
			path = strings.Replace(path, "{"+param.Name+"}", url.PathEscape(text), 1)
		case param.Place != InQuery || value.IsZero():
		case value.Kind() == reflect.Slice:
			for _, item := range value.Seq2() {
				query.Add(param.Name, fmt.Sprint(item))
			}
		default:
			query.Set(param.Name, fmt.Sprint(reflect.Indirect(value)))
		}
	}
	if len(query) == 0 {
		return path, nil
	}
	return path + "?" + query.Encode(), nil
}

// ReadURL fills *in from a request's path and query.
func (s *Spec) ReadURL(r *http.Request, in any) error {
	var query url.Values
	if r.URL.RawQuery != "" {
		var err error
		query, err = url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return Invalid.Errorf("the query is malformed: %v", err)
		}
	}
	for _, param := range s.Params() {
		var texts []string
		switch param.Place {
		case InPath:
			texts = []string{r.PathValue(param.Name)}
		case InQuery:
			texts = query[param.Name]
		case InBody, AsBody:
		}
		for _, text := range texts {
			if err := CheckText(param.Name, text, MaxBodyBytes); err != nil {
				return err
			}
			if text != "" && parseInto(param.in(in), text) != nil {
				return Invalid.Errorf("%s must be %s, not %.40q", param.Name, typeName(param.Field.Type), text)
			}
		}
	}
	return nil
}

func parseInto(field reflect.Value, text string) error {
	if parser, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(text))
	}
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return parseInto(field.Elem(), text)
	case reflect.Slice:
		field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
		return parseInto(field.Index(field.Len()-1), text)
	case reflect.Bool:
		flag, err := strconv.ParseBool(strings.ToLower(text))
		field.SetBool(flag)
		return err
	case reflect.Int, reflect.Int64:
		number, err := strconv.ParseInt(text, 10, 64)
		field.SetInt(number)
		return err
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		field.SetFloat(number)
		return err
	default:
		field.SetString(text)
		return nil
	}
}
