package daemon

import (
	"io"
	"log/slog"
	"os"

	"golang.org/x/term"
	"gopkg.in/natefinch/lumberjack.v2"

	"delta/protocol/client"
)

// NewLog writes lines for people to a terminal, and JSON to anything else.
func (c Config) NewLog(to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // it has been validated, and none is info
	options := &slog.HandlerOptions{Level: level}
	if file, ok := to.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return slog.New(slog.NewTextHandler(to, options))
	}
	return slog.New(slog.NewJSONHandler(to, options))
}

// LogFile is the log of a daemon in the background. It is rotated at 10 MiB, and five old ones are kept.
func LogFile(home client.Home) io.WriteCloser {
	return &lumberjack.Logger{Filename: home.Path("deltad.log"), MaxSize: 10, MaxBackups: 5}
}

// CrashLog takes the standard error of a daemon in the background, where the Go runtime writes as it dies.
const CrashLog = "crash.log"

// CrashFile opens [CrashLog].
func CrashFile(home client.Home) (*os.File, error) {
	if err := makeHome(home); err != nil {
		return nil, err
	}
	return os.OpenFile(home.Path(CrashLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
