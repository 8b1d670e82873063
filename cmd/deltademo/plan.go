package main

import (
	"context"

	"delta/protocol"
)

const giftCardPlan = `# Gift cards

A customer buys a card, and somebody else pays with it.

## Store cards and their balance
A card has a code of 16 letters, and a balance in cents.

## Sell a card
After: Store cards and their balance

## Pay with a card
After: Store cards and their balance
Priority: 2

What the card does not cover is paid as usual.

## Send the card by mail
After: Sell a card

## Explain cards on the help page
After: Send the card by mail, Pay with a card
`

// steerStorefront leaves what a lead would: a standing instruction, a task on hold, and a plan with a budget that waits for
// its approval.
func (s *stage) steerStorefront(ctx context.Context) error {
	note := protocol.NewNote{ProjectID: storefront, Text: "Money is counted in whole cents. Never round against the customer."}
	if err := do(ctx, s.operator, protocol.NotesCreate, note); err != nil {
		return err
	}
	fields := task(storefront, storefrontAgent, 2, "Raise the price of shipping", "From 4.90 to 5.50 euros.")
	held, err := protocol.TasksCreate.Call(ctx, s.operator, protocol.NewTask{TaskFields: fields})
	if err != nil {
		return err
	}
	if err := do(ctx, s.operator, protocol.TasksHold, protocol.Steer{ID: held.ID, Note: "Not before the sale ends"}); err != nil {
		return err
	}
	plan, err := protocol.PlansCreate.Call(ctx, s.operator, protocol.NewPlan{ProjectID: storefront, Markdown: giftCardPlan})
	if err != nil {
		return err
	}
	return do(ctx, s.operator, protocol.BudgetsSet, protocol.NewBudget{TaskID: plan.ID, Limit: protocol.Limit{CostUSD: new(20.0)}})
}
