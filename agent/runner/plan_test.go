//go:build unix

package runner_test

import (
	"os"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAPlanIsDoneWhenItsLastPartHasLanded(t *testing.T) {
	s := newShop(t)
	s.init()
	spec := strings.Repeat("語", protocol.MaxDescription)
	Must(t, os.WriteFile(s.scratch("plan.md"), []byte("# Coupons\r\nEuros only.\r\n## Table\r\n## Checkout\r\nAfter: Table\r\n"+spec), 0o600))
	Contains(t, s.person("plan", s.scratch("plan.md")).exits(0), "deltad plan approve 1")
	s.person("plan", "approve", "1").exits(0)

	s.start(`touch table; echo "It is called vouchers."`).exits(0)
	s.accept(s.Operator.Get("2").Task)
	s.land()
	s.start(`cat > "$SCRATCH/prompt"; touch checkout`).exits(0)
	prompt := s.read("prompt")
	Equal(t, "the description is whole", strings.Contains(prompt, spec), true)
	Contains(t, strings.Replace(prompt, spec, "", 1), protocol.ByPerson(OperatorName, "Euros only."), "Summary by you: It is called vouchers.")

	s.accept(s.Operator.Get("3").Task)
	Equal(t, "the plan, before the landing", s.Operator.Get("1").Status, protocol.Delegated)
	s.land()
	Equal(t, "the plan", s.Operator.Get("1").Status, protocol.Completed)
}
