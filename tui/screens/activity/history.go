package activity

import (
	"fmt"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/widget"
)

func verify(host screen.Host) {
	host.Run(data.WriteThen(protocol.HistoryVerify, protocol.VerifyHistory{}, "", func(v protocol.Verification) {
		if v.Intact {
			host.ShowSuccess("The chain is intact over " + look.Count(int(v.Events), "event"))
		} else {
			host.ShowError(fmt.Sprintf("The chain breaks at event %d: %s", v.BrokenAt, v.Problem))
		}
	}))
}

func askForErasure(host screen.Host) {
	field := widget.SecretField("Text", "exactly as it is stored")
	find := func() data.Job {
		text := field.Value()
		return data.WriteThen(protocol.HistoryErase, protocol.Erasure{Text: text, DryRun: true}, "", func(found protocol.Erased) {
			confirmErasure(host, text, found)
		})
	}
	host.Open(&widget.Form{
		Title:  "Erase a text",
		Verb:   "find",
		Intro:  widget.Text("For a secret that should never have been stored. It goes from rows, events and search, for good."),
		Fields: []*widget.Field{field},
		Submit: find,
	})
}

func confirmErasure(host screen.Host, text string, found protocol.Erased) {
	if found.Total == 0 {
		host.ShowSuccess("That text is stored nowhere")
		return
	}
	host.Open(&widget.Confirm{
		Title: "Erase it from " + look.Count(found.Total, "row"),
		Body: func(p *look.Page) {
			for _, place := range found.Places {
				p.Add(look.Plain.Textf("%5d in %s", place.Rows, place.Place))
			}
		},
		Job: data.Write(protocol.HistoryErase, protocol.Erasure{Text: text}, "Erased the text"),
	})
}
