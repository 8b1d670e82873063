package daemon

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"delta/protocol"
	"delta/protocol/client"
)

// ConfigFile is the name of the file of settings in the home folder.
const ConfigFile = "config.toml"

const maxConfigBytes = 1 << 20

// SettingVariable is the environment variable of a setting.
func SettingVariable(name string) string { return "DELTA_" + strings.ToUpper(name) }

// LoadConfig takes each setting from flags, which are keyed by its name, or else the environment, or else config.toml.
func LoadConfig(home client.Home, flags map[string]string) (Config, error) {
	config := Config{Home: home}
	if err := config.readFile(); err != nil {
		return Config{}, protocol.Invalid.Errorf("%s: %v", home.Path(ConfigFile), err)
	}
	config.resolvePaths(string(home))
	for name, field := range config.settings {
		source := "--" + strings.ReplaceAll(name, "_", "-")
		text, given := flags[name]
		if !given {
			source = SettingVariable(name)
			text = os.Getenv(source)
		}
		if !given && text == "" {
			continue
		}
		if setFromText(field, text) != nil {
			return Config{}, protocol.Invalid.Errorf("%s must be %s, not %.40q", source, expected(field), text)
		}
	}
	here, err := os.Getwd()
	if err == nil {
		config.resolvePaths(here)
	}
	return config, config.validate()
}

// settings yields each setting's name and field.
func (c *Config) settings(yield func(string, reflect.Value) bool) {
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		if name := field.Tag.Get("toml"); name != "-" && !yield(name, value) {
			return
		}
	}
}

func setFromText(field reflect.Value, text string) error {
	if field.Kind() == reflect.String {
		field.SetString(text)
		return nil
	}
	if flag, err := strconv.ParseBool(text); err == nil && field.Kind() == reflect.Bool {
		field.SetBool(flag)
		return nil
	}
	return protocol.Unmarshal([]byte(text), field.Addr().Interface())
}

func expected(field reflect.Value) string {
	switch field.Kind() {
	case reflect.String:
		return "a text in quotes"
	case reflect.Bool:
		return "true or false"
	default:
		return "a whole number"
	}
}

func (c *Config) readFile() error {
	file, err := os.Open(c.Home.Path(ConfigFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// Notepad may write a byte-order mark, and PowerShell UTF-16.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxConfigBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxConfigBytes {
		return fmt.Errorf("it is larger than the limit of %d bytes", maxConfigBytes)
	}
	return c.explain(toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c))
}

// explain names the line, but does not quote it: it may hold a password.
func (c *Config) explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var names []string
		for name := range c.settings {
			names = append(names, name)
		}
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: there is no setting %.60q; the settings are %s",
			line, strings.Join(unknown.Errors[0].Key(), "."), strings.Join(names, ", "))
	}
	wrong, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, column := wrong.Position()
	for name, field := range c.settings {
		if strings.EqualFold(name, strings.Join(wrong.Key(), ".")) && strings.Contains(wrong.Error(), "cannot decode") {
			return fmt.Errorf("line %d: %s must be %s", line, name, expected(field))
		}
	}
	return fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(wrong.Error(), "toml: "))
}

func (c *Config) resolvePaths(folder string) {
	for _, path := range []*string{&c.DB, &c.TLSCert, &c.TLSKey} {
		if *path != "" && !filepath.IsAbs(*path) && !strings.Contains(*path, "://") {
			*path = filepath.Join(folder, *path)
		}
	}
}

func (c *Config) validate() error {
	for name, field := range c.settings {
		if number := reflect.Indirect(field); number.CanInt() && number.Int() < 0 {
			return protocol.Invalid.Errorf("%s must not be negative", name)
		}
	}
	if _, err := protocol.LoadZone(c.Timezone); err != nil {
		return err
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return protocol.Invalid.Errorf("tls_cert and tls_key go together; set both or neither")
	}
	return cmp.Or(
		checkAddress(cmp.Or(c.Listen, DefaultListen)),
		checkURL("public_url", c.PublicURL),
		checkURL("github_api", c.GitHubAPI),
		protocol.CheckOneOf("log_level", strings.ToLower(c.LogLevel), "debug", "info", "warn", "error"),
	)
}

func checkAddress(address string) error {
	_, port, _ := net.SplitHostPort(address) // the port is then empty
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return protocol.Invalid.Errorf("listen must be a host and a port, such as %s, not %.60q", DefaultListen, address)
	}
	return nil
}

func checkURL(name, text string) error {
	parsed, err := url.Parse(text)
	if text != "" && (err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "") {
		return protocol.Invalid.Errorf("%s must be an http:// or https:// address, with no password or query", name)
	}
	return nil
}
