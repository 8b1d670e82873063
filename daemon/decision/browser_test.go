package decision_test

import (
	"context"
	"net/http"
	"os/exec"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const phoneWidth = 360

// phone starts Chromium with a small screen. chromedp passes --no-sandbox only when it runs as root.
func phone(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(Patience), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(phoneWidth, 740, chromedp.EmulateMobile)))
	return ctx
}

func evaluate[T any](ctx context.Context, t *testing.T, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	Must(t, err)
	return value
}

func TestThePageInARealBrowser(t *testing.T) {
	t.Parallel()
	browser, d := phone(t), Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(d.IngressTask("Crash in <b>export</b>"))
	const hostile = `</blockquote><img src=x onerror="document.title='run'"><script>document.title='run'</script>`
	option := `"><b>yes</b> & ` + "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	first := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: hostile, Options: []string{"no", option}})
	second := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Anything else?"})

	Must(t, chromedp.Do(browser, chromedp.Navigate(d.URL+linkTo(d, d.Operator, first))))
	Contains(t, evaluate[string](browser, t, "document.body.innerText"), "Outside text", "Crash in <b>export</b>", hostile, option, "You answer as boss")
	Equal(t, "elements made of the agent's text", evaluate[int](browser, t, "document.querySelectorAll('img, script, b').length"), 0)
	Equal(t, "the page's width", evaluate[int](browser, t, "document.documentElement.scrollWidth"), phoneWidth)
	Equal(t, "whether the style applies", evaluate[bool](browser, t, "document.querySelector('button').offsetHeight >= 44"), true)
	Equal(t, "what else the page loaded", evaluate[int](browser, t, "performance.getEntriesByType('resource').length"), 0)

	_, err := chromedp.Call(browser, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	Must(t, err)
	send := func(steps ...chromedp.Action[chromedp.Void]) {
		response, err := chromedp.RunResponse(browser, steps...)
		Must(t, err)
		Equal(t, "the form's status", response.Status, http.StatusOK)
	}
	answerOf := func(asked protocol.Decision) string {
		return string(Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).Answer)
	}
	send(chromedp.Click(".option:nth-of-type(2)"), chromedp.SendKeys("#answer", "but only after the backup"), chromedp.Click("form > button"))
	Equal(t, "the option with the words", answerOf(first), option+"\nbut only after the backup")
	Contains(t, evaluate[string](browser, t, "document.body.innerText"), "Your answer is recorded", option)

	Must(t, chromedp.Do(browser, chromedp.Navigate(d.URL+linkTo(d, d.Operator, second))))
	send(chromedp.SendKeys("#answer", "Déjà vu & more"), chromedp.Click("form > button"))
	Equal(t, "the words that were typed", answerOf(second), "Déjà vu & more")
}

func TestARefusalIsInViewOnALongPage(t *testing.T) {
	t.Parallel()
	browser, d := phone(t), Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(d.Operator.NewTask("Drop the legacy column"))
	plan := "## Plan\n1. Copy `orders.legacy` **first**\n2. Drop it\n\n```sql\nALTER TABLE orders\n  DROP COLUMN legacy_reference_number_from_the_old_shop;\n```"
	for range 3 {
		Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: task.Fence(), Content: plan})
	}
	Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: "Mind the backup."})
	asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Go ahead?", Options: []string{"Drop it", "Keep it"}})

	Must(t, chromedp.Do(browser, chromedp.Navigate(d.URL+linkTo(d, d.Operator, asked))))
	Equal(t, "the page's width", evaluate[int](browser, t, "document.documentElement.scrollWidth"), phoneWidth)
	_, err := chromedp.RunResponse(browser, chromedp.Click("form > button"))
	Must(t, err)
	Must(t, chromedp.Do(browser, chromedp.WaitVisible("#refusal:focus")))
	const inView = "(box => scrollY > 0 && box.top >= 0 && box.bottom <= innerHeight)(document.querySelector('#refusal').getBoundingClientRect())"
	Equal(t, "whether the refusal is in view", evaluate[bool](browser, t, inView), true)
}
