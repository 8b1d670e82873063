package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

func memoryCommand(a *app) *cobra.Command {
	cmd := group("memory", "Remember, recall, search commits and print briefings",
		memoryAdd(a), memoryRecall(a), memoryList(a), memoryReads(a), memoryForget(a), memoryCommit(a), memoryCommits(a), memoryBriefing(a))
	cmd.Long = `An agent reaches its own memories and commits, and each write and read is recorded under a task:
that of --task or ` + client.EnvTaskID + `, or else one that stands for the day's command line.
An operator reaches those of any --agent, and leaves no read behind.`
	return cmd
}

// readingFlags adds the flags that say who reads, and returns a function that settles it.
func (a *app) readingFlags(cmd *cobra.Command) func(context.Context) (protocol.Reading, error) {
	task := taskFlag(cmd)
	agent := agentFlag(cmd)
	return func(ctx context.Context) (protocol.Reading, error) {
		id, err := a.memoryTask(ctx, *task)
		return protocol.Reading{TaskID: id, AgentID: protocol.ID(*agent)}, err
	}
}

func taskFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("task", "t", "", "the `task` to record this under (default: "+client.EnvTaskID+")")
}

func agentFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("agent", "", "for an operator: the `agent` whose memory to look at")
}

// memoryTask returns the task that was named or inherited. With neither, an agent gets a conversation's, and an
// operator needs none.
func (a *app) memoryTask(ctx context.Context, named string) (protocol.ID, error) {
	if task := cmp.Or(named, os.Getenv(client.EnvTaskID)); task != "" {
		return protocol.ID(task), nil
	}
	me, err := protocol.AgentsMe.Call(ctx, a, protocol.None{})
	if err != nil || me.Agent.Role == protocol.Operator {
		return "", err
	}
	title := "Command line, " + time.Now().Format(time.DateOnly)
	conversation, err := protocol.ConversationsOpen.Call(ctx, a, protocol.NewConversation{Key: title, Title: title})
	return conversation.ID, err
}

// writingFlag adds --task, and returns a function that gives the task and the claim on it, if one was inherited.
func (a *app) writingFlag(cmd *cobra.Command) func(context.Context) (protocol.ID, *int64, error) {
	named := taskFlag(cmd)
	return func(ctx context.Context) (protocol.ID, *int64, error) {
		claim, err := inheritedClaim()
		if err != nil {
			return "", nil, err
		}
		if claim != nil && *named == "" {
			return claim.ID, claim.Generation, nil
		}
		task, err := a.memoryTask(ctx, *named)
		if err != nil {
			return "", nil, err
		}
		if task == "" {
			return "", nil, usageError("memories and commits are an agent's own; set %s to write as one", client.EnvAgent)
		}
		return task, nil, nil
	}
}

// textOrInput returns an argument, or standard input for "-".
func (a *app) textOrInput(ctx context.Context, arg string, most int) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	text, err := a.readText(ctx, arg, most*utf8.UTFMax)
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), err
}

func timeFlag(cmd *cobra.Command, at *protocol.Time, name, usage string) {
	cmd.Flags().Func(name, usage+"; a date, an RFC 3339 `time`, or how long ago, as in 90m", func(text string) error {
		if ago, err := time.ParseDuration(text); err == nil {
			*at = protocol.At(time.Now().Add(-ago))
			return nil
		}
		return at.UnmarshalText([]byte(text))
	})
}

func memoryAdd(a *app) (cmd *cobra.Command) {
	var in protocol.NewMemory
	var under func(context.Context) (protocol.ID, *int64, error)
	cmd = command("add TEXT", `Remember a text, or standard input for "-"`, func(ctx context.Context, args []string) (err error) {
		in.Text, err = a.textOrInput(ctx, args[0], protocol.MaxMemory)
		if err != nil {
			return err
		}
		in.TaskID, in.Generation, err = under(ctx)
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.MemoriesCreate, in, func(m protocol.Memory) {
			if m.Repeated {
				say("Already remembered as %s.", m.ID)
			} else {
				say("Remembered as %s.", m.ID)
			}
		})
	})
	under = a.writingFlag(cmd)
	cmd.Flags().StringVarP(&in.Kind, "kind", "k", protocol.DefaultKind, "a short `word`, such as fact, preference or outcome")
	cmd.Flags().StringVar((*string)(&in.Replaces), "replaces", "", "the `id` of a memory that this one outdates")
	timeFlag(cmd, &in.OccurredAt, "at", "when it happened (default: now)")
	return cmd
}

func memoryRecall(a *app) (cmd *cobra.Command) {
	var in protocol.Recall
	var reading func(context.Context) (protocol.Reading, error)
	cmd = command("recall WORDS...", "Find the memories that bear on a query, best first", func(ctx context.Context, args []string) (err error) {
		in.Reading, err = reading(ctx)
		if err != nil {
			return err
		}
		in.Query = strings.Join(args, " ")
		if in.Reading == (protocol.Reading{}) {
			return usageError("say whose memories to search, with --agent NAME")
		}
		return call(ctx, a, protocol.MemoriesRecall, in, func(found []protocol.Memory) { a.printMemories(ctx, found, "No memory matches.") })
	})
	reading = a.readingFlags(cmd)
	cmd.Flags().StringVarP(&in.Kind, "kind", "k", "", "only memories of this `kind`")
	cmd.Flags().IntVar(&in.Limit, "limit", protocol.DefaultRecall, "the most to list")
	return cmd
}

func memoryList(a *app) (cmd *cobra.Command) {
	var in protocol.MemoryFilter
	var reading func(context.Context) (protocol.Reading, error)
	cmd = command("list", "List memories, newest first", func(ctx context.Context, _ []string) (err error) {
		in.Reading, err = reading(ctx)
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.MemoriesList, in, func(found []protocol.Memory) {
			a.printMemories(ctx, found, "No memories.")
			noteFullPage(in.Paging, len(found))
		})
	})
	reading = a.readingFlags(cmd)
	pagingFlags(cmd, &in.Paging, shortPage)
	cmd.Flags().StringVarP(&in.Kind, "kind", "k", "", "only memories of this `kind`")
	cmd.Flags().StringVar((*string)(&in.WrittenBy), "written-by", "", "only those that this `task` wrote")
	cmd.Flags().StringVar((*string)(&in.ReadBy), "read-by", "", "only those that this `task` read")
	return cmd
}

func (a *app) printMemories(ctx context.Context, memories []protocol.Memory, none string) {
	if len(memories) == 0 {
		note("%s", none)
	}
	name := a.agentNamer(ctx)
	for _, m := range memories {
		printMemory(m, name(m.AgentID))
	}
}

func printMemory(m protocol.Memory, agent string) {
	about := marked(m.Kind, m.Untrusted)
	if m.Reviewer != "" {
		about = "the words of the operator " + m.Reviewer + ", who sent the work back"
	}
	if m.ProjectName != "" && !m.Elsewhere {
		about += ", in " + m.ProjectName
	}
	about += m.Remarks()
	if m.ReplacedBy != "" {
		about += ", replaced by " + string(m.ReplacedBy)
	}
	say("%s  %s, task %d, %s: %s", m.ID, agent, m.TaskNumber, cell(m.OccurredAt), cell(about))
	printBlock(m.Text)
}

func memoryReads(a *app) (cmd *cobra.Command) {
	var ofCommit bool
	in := protocol.ReadFilter{PerTask: true}
	cmd = command("reads ID", "List the tasks that read a memory", func(ctx context.Context, args []string) error {
		op := protocol.MemoriesReads
		in.ID = protocol.ID(args[0])
		if ofCommit {
			op = protocol.CommitsReads
		}
		return call(ctx, a, op, in, func(reads []protocol.Read) {
			printTable(reads, "No task has read it.", "TASK|READS|LAST", func(r protocol.Read) []any { return []any{r.TaskNumber, r.Count, r.At} })
			noteFullPage(in.Paging, len(reads))
		})
	})
	pagingFlags(cmd, &in.Paging, shortPage)
	cmd.Flags().BoolVar(&ofCommit, "commit", false, "the id is a commit's")
	return cmd
}

func memoryForget(a *app) (cmd *cobra.Command) {
	var ofCommit bool
	cmd = command("forget ID", "Forget a memory, and erase its text from the database", func(ctx context.Context, args []string) error {
		op := protocol.MemoriesForget
		if ofCommit {
			op = protocol.CommitsForget
		}
		return call(ctx, a, op, byID(args[0]), says[protocol.OK]("Forgot %s.", args[0]))
	})
	cmd.Flags().BoolVar(&ofCommit, "commit", false, "the id is a commit's; only an operator may forget one")
	return cmd
}

func memoryBriefing(a *app) (cmd *cobra.Command) {
	var in protocol.BriefingRequest
	var agent *string
	var commits int
	cmd = command("briefing [TASK]", "Print the context that an agent gets for a turn", func(ctx context.Context, args []string) (err error) {
		in.ID, err = a.memoryTask(ctx, optional(args, 0))
		if err != nil {
			return err
		}
		in.AgentID = protocol.ID(*agent)
		in.CommitLimit = given(cmd, "commits", commits)
		if in.ID == "" {
			return usageError("name a task by its number or id")
		}
		return call(ctx, a, protocol.TasksBriefing, in, func(b protocol.Briefing) { say("%s", strings.TrimSuffix(b.Text, "\n")) })
	})
	cmd.Aliases = []string{"brief"}
	agent = agentFlag(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&in.Query, "query", "q", "", "the latest `message`, which helps to choose the memories")
	flags.IntVar(&in.MaxBytes, "max-bytes", protocol.DefaultBriefingBytes, "the budget")
	flags.StringVar(&in.Timezone, "timezone", "", "a time `zone` such as Europe/Lisbon (default: the daemon's)")
	flags.IntVar(&commits, "commits", 0, "how many recent commits to show (default: the daemon's commit_context_limit)")
	return cmd
}
