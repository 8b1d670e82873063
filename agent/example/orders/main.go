// Command orders ships two orders with a workflow, and recalls the first while it handles the second. It needs a
// daemon and DELTA_AGENT. Set MODEL, with OPENAI_BASE_URL and OPENAI_API_KEY, to have a model write the commits' notes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"delta/agent"
	"delta/agent/openai"
	"delta/protocol"
	"delta/protocol/client"
)

type order struct {
	Number   int    `json:"number"`
	Customer string `json:"customer" jsonschema:"the name of the company"`
	Item     string `json:"item"`
}

func lookUp(ctx *agent.Context, o order) (string, error) {
	earlier, err := ctx.Recall(o.Customer)
	if len(earlier) == 0 {
		return "a new customer", err
	}
	return "earlier: " + earlier[0].Text, nil
}

func ship(ctx *agent.Context, o order) (string, error) {
	log.Printf("order %d for %s (%s)", o.Number, o.Customer, ctx.Result("look_up"))
	shipped := fmt.Sprintf("Shipped %s to %s as order %d", o.Item, o.Customer, o.Number)
	return shipped, ctx.Remember(shipped, "order")
}

func run(ctx context.Context) error {
	connection, err := client.DefaultHome().FromEnv()
	if err != nil {
		return err
	}
	daemon := client.New(connection)
	defer daemon.Close()

	fulfil := agent.NewWorkflow("fulfil", "Handle an order.",
		agent.NewAction("look_up", "Look the customer up.", lookUp),
		agent.NewAction("ship", "Ship the order.", ship))
	options := agent.Options{Tools: []agent.Tool{fulfil}, Labels: []string{fulfil.Label()}}
	if name := os.Getenv("MODEL"); name != "" {
		options.Model = openai.New(name)
	}
	engine, err := agent.New(daemon, options)
	if err != nil {
		return err
	}
	var batch protocol.NewTasks
	for _, o := range []order{{1042, "Acme", "40 hinges"}, {1043, "Acme", "12 brackets"}} {
		task := fulfil.Task(fmt.Sprintf("Ship order %d to %s", o.Number, o.Customer), o)
		batch.Tasks = append(batch.Tasks, task.TaskFields)
	}
	if _, err := protocol.TasksCreateMany.Call(ctx, daemon, batch); err != nil {
		return err
	}
	for range batch.Tasks {
		if err := engine.RunOne(ctx); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
