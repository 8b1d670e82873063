package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"delta/protocol"
)

const (
	// receiptsKey carries, in a result's metadata, what to acknowledge once that result has been written.
	receiptsKey = "delta/heard"
	// wordsTimeout keeps a daemon that has gone quiet from holding up a result that is ready.
	wordsTimeout = 3 * time.Second
)

// hearing follows people's words from a result to their acknowledgement.
type hearing struct {
	// mu is held from writing a result to acknowledging it, so that the model's next call finds its words heard.
	mu        sync.Mutex
	shown     []protocol.HeardWords // acknowledged at the model's next call, unless a hook has by then
	unclaimed []protocol.Fence      // tasks that are listened to though no claim of this server's is on them
}

func (h *hearing) listenTo(fence protocol.Fence) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.ContainsFunc(h.unclaimed, func(known protocol.Fence) bool { return known.ID == fence.ID }) {
		h.unclaimed = append(h.unclaimed, fence)
	}
}

// Oldest returns as many words as a harness takes at once, and at least one. The rest come at the next chance.
func Oldest(unheard protocol.Unheard) protocol.Unheard {
	size := 0
	for i, word := range unheard.Words {
		size += len(word.Line())
		if i > 0 && size > protocol.DefaultBriefingBytes {
			return protocol.Unheard{Words: unheard.Words[:i]}
		}
	}
	return unheard
}

// withUnheardWords adds to a result what people have said, and lists all of it that the result then holds.
func (s *server) withUnheardWords(ctx context.Context, text string) (string, []protocol.HeardWords) {
	ctx, cancel := context.WithTimeout(ctx, wordsTimeout)
	defer cancel()
	held := s.claims.where(claim.live)
	s.hearing.mu.Lock()
	for _, fence := range s.hearing.unclaimed {
		if !slices.ContainsFunc(held, func(c claim) bool { return c.is(fence.ID) }) {
			held = append(held, claim{fence: fence})
		}
	}
	s.hearing.mu.Unlock()

	var receipts []protocol.HeardWords
	for _, c := range held {
		// After a failure the words stay unheard, and so still stand in the way of a hand-in.
		unheard, err := protocol.WordsUnheard.Call(ctx, s.Daemon, protocol.AwaitWords{Fence: c.fence})
		if err != nil || len(unheard.Words) == 0 {
			continue
		}
		unheard = Oldest(unheard)
		news := unheard.Beyond(text).Text()
		if news != "" && len(held) > 1 && c.number != 0 {
			news = "On task " + string(protocol.TaskNumber(c.number)) + ": " + news
		}
		text = joined("\n\n", text, news)
		receipts = append(receipts, protocol.HeardWords{Fence: c.fence, IDs: unheard.IDs()})
	}
	return text, receipts
}

func (s *server) expectHearing(client clientTraits, result *sdk.CallToolResult, receipts []protocol.HeardWords) {
	if len(receipts) == 0 {
		return
	}
	if client.unsureResults {
		s.hearing.mu.Lock()
		defer s.hearing.mu.Unlock()
		s.hearing.shown = append(s.hearing.shown, receipts...)
		return
	}
	encoded, _ := protocol.Marshal(receipts) // ids always encode
	result.Meta = sdk.Meta{receiptsKey: string(encoded)}
}

func (s *server) acknowledgeShown(ctx context.Context) {
	s.hearing.mu.Lock()
	defer s.hearing.mu.Unlock()
	s.acknowledge(ctx, s.hearing.shown)
	s.hearing.shown = nil
}

func (s *server) acknowledge(ctx context.Context, receipts []protocol.HeardWords) {
	for _, receipt := range receipts {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wordsTimeout)
		_, _ = protocol.WordsHeard.Call(ctx, s.Daemon, receipt) // after a failure they are only repeated
		cancel()
	}
}

// acknowledgingTransport tells the daemon of the words in each result that has been written, which a handler cannot know.
type acknowledgingTransport struct {
	sdk.Transport
	server *server
}

func (t acknowledgingTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return acknowledgingConnection{connection, t.server}, nil
}

type acknowledgingConnection struct {
	sdk.Connection
	server *server
}

func (c acknowledgingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	receipts := receiptsIn(message)
	if len(receipts) == 0 {
		return c.Connection.Write(ctx, message)
	}
	c.server.hearing.mu.Lock()
	defer c.server.hearing.mu.Unlock()
	err := c.Connection.Write(ctx, message)
	if err != nil {
		return err
	}
	c.server.acknowledge(ctx, receipts)
	return nil
}

func receiptsIn(message jsonrpc.Message) []protocol.HeardWords {
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		return nil
	}
	var receipts []protocol.HeardWords
	encoded := gjson.GetBytes(response.Result, "_meta."+receiptsKey).Str
	if encoded != "" {
		_ = protocol.Unmarshal([]byte(encoded), &receipts) // this server wrote it
	}
	return receipts
}
