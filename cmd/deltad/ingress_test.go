package main_test

import (
	"os/exec"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestIngressTestTakesWhatADeliveryMayHold(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Agent("lead", protocol.Admin).NewSource("ci/cd")
	try := func(payload string) string {
		command := exec.CommandContext(t.Context(), Binary(t, "deltad"), "ingress", "test", source.Name, "-", "--home", string(d.Home))
		command.Env, command.Stdin = []string{"DELTA_AGENT=lead"}, strings.NewReader(payload)
		output, _ := command.CombinedOutput() // it names any failure
		return string(output)
	}
	const end = "\", \"title\": \"Caf\xe9 is down\"}" // not UTF-8, which a delivery need not be either
	largest := `{"log": "` + strings.Repeat("x", protocol.MaxPayloadBytes-len(`{"log": "`+end)) + end
	Contains(t, try(largest), d.Ingest(source, strings.Replace(largest, "x", "y", 1)).Content)
	Contains(t, try(largest+" "), "larger than the limit")
}
