// Package manage holds the actions, fields and dialogs that the things a person sets up have in common: agents,
// operators, projects, rules, sources, recurrences, webhooks and channels.
package manage

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Switch is the action that switches the selected thing on or off, with the edit that it is given.
func Switch[In, Out any](host screen.Host, active bool, op protocol.Op[In, Out], edit In) widget.Action {
	word := "on"
	if active {
		word = "off"
	}
	return widget.RowWriteKey("s", "switch "+word, func() {
		host.Run(data.Write(op, edit, "Switched it "+word))
	})
}

// Removal describes the removal of one thing.
type Removal struct {
	Kind        string
	Name        string
	Consequence string
	Op          protocol.Op[protocol.ByID, protocol.OK]
	ID          protocol.ID
}

// Remove is the action that removes the selected thing, after asking.
func Remove(host screen.Host, r Removal) widget.Action {
	return widget.RowWriteKey("D", "remove", func() {
		host.Open(&widget.Confirm{
			Title: "Remove the " + r.Kind,
			Body: func(p *look.Page) {
				p.Add(look.Strong.Cell(r.Name))
				p.Gap()
				p.Text(look.Muted, r.Consequence)
			},
			Job: data.Write(r.Op, protocol.ByID{ID: r.ID}, "Removed the "+r.Kind),
		})
	})
}

// SendTest is the action that sends a test message to the selected channel or webhook.
func SendTest(host screen.Host, op protocol.Op[protocol.ByID, protocol.Delivery], id protocol.ID) widget.Action {
	report := func(delivery protocol.Delivery) {
		if delivery.Success {
			host.ShowSuccess("Delivered a test message")
		} else {
			host.ShowError("The test message was not delivered: " + string(delivery.Error))
		}
	}
	return widget.RowWriteKey("t", "test", func() {
		host.Run(data.WriteThen(op, protocol.ByID{ID: id}, "", report))
	})
}
