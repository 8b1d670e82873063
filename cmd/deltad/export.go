package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/protocol"
)

func exportCommand(a *app) *cobra.Command {
	var settings settingFlags
	var withSecrets bool
	cmd := command("export [FILE]", "Write all the data as JSON Lines", func(ctx context.Context, args []string) error {
		if len(args) == 0 || args[0] == "-" {
			if err := readyForCredentials(os.Stdout); err != nil {
				return err
			}
			return a.export(ctx, settings, withSecrets, &exportMeter{to: os.Stdout})
		}
		var out exportMeter
		err := daemon.SaveExport(args[0], func(file io.Writer) error {
			out.to = file
			return a.export(ctx, settings, withSecrets, &out)
		})
		if err != nil {
			return err
		}
		return output(a, fileResult{File: args[0], Rows: out.header.Rows},
			says[fileResult]("Exported %d rows to %s. It holds credentials, so keep it private.", out.header.Rows, args[0]))
	})
	cmd.Long = cmd.Short + ".\n\nA running daemon exports only to an operator. With it stopped, the database is read directly, and --db may name another."
	cmd.Flags().BoolVar(&withSecrets, "with-secrets", false, "also export webhooks, channels and the secrets of ingress sources, as a move needs")
	settings = a.databaseFlag(cmd)
	return cmd
}

func readyForCredentials(file *os.File) error {
	if isTerminal(file) {
		return usageError("an export holds credentials, so it is not shown on a terminal; name a FILE")
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Chmod(0o600)
}

func (a *app) export(ctx context.Context, settings settingFlags, withSecrets bool, out *exportMeter) error {
	config, err := settings.load()
	if err != nil {
		return err
	}
	out.doing = "Exporting"
	_, absent := daemon.Running(ctx, config.Home)
	if len(settings.given()) == 0 && (absent == nil || isRemote()) {
		err = a.download(ctx, withSecrets, out)
	} else {
		err = daemon.Export(ctx, config, withSecrets, out)
	}
	out.clear()
	if err != nil {
		return err
	}
	noteWithoutSecrets(out.header)
	return nil
}

func noteWithoutSecrets(header protocol.ExportHeader) {
	if !header.WithSecrets {
		note("This export has no webhooks or channels, and its ingress sources need new secrets. export --with-secrets carries those too.")
	}
}

func (a *app) download(ctx context.Context, withSecrets bool, to io.Writer) error {
	response, err := a.stream(ctx, protocol.Operator, http.MethodGet, protocol.ExportPath+"?with_secrets="+strconv.FormatBool(withSecrets), nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Close() }()
	if _, err := io.Copy(to, response); err != nil {
		return fmt.Errorf("the export was cut short: %w", err)
	}
	return nil
}

// exportMeter passes an export on, and shows its lines against the number that the first one promises.
type exportMeter struct {
	meter
	to        io.Writer
	first     []byte
	header    protocol.ExportHeader
	lineCount int64
}

func (m *exportMeter) Write(part []byte) (int, error) {
	if m.lineCount == 0 {
		start, _, whole := bytes.Cut(part, []byte("\n"))
		m.first = append(m.first, start...)
		if whole {
			if err := protocol.Unmarshal(m.first, &m.header); err != nil {
				return 0, err
			}
		}
	}
	m.lineCount += int64(bytes.Count(part, []byte("\n")))
	m.show(m.lineCount-1, m.header.Rows)
	return m.to.Write(part)
}
