package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// The daemon repeats no name, so replies need not be searched for one.
var replyOptions = jsontext.AllowDuplicateNames(true)

func (c *Client) overREST(ctx context.Context, op *protocol.Spec, key string, in, out any) error {
	path, err := op.URL(in)
	if err != nil {
		return err
	}
	var body []byte
	if value := op.Body(in); value != nil {
		body, err = protocol.Marshal(value)
		if err != nil {
			return err
		}
	}
	// A daemon that refuses a large request unread may cut its answer off.
	if err := op.CheckSize(len(body)); err != nil {
		return err
	}
	response, err := c.Request(ctx, op.Method(), path, bytes.NewReader(body), key)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return unreachable(ctx, err)
	}
	return json.Unmarshal(reply, out, replyOptions)
}

// Request sends one HTTP request below /v1, for the routes that stream. A refusal comes back as an error.
func (c *Client) Request(ctx context.Context, method, path string, body io.Reader, idempotencyKey string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.header()
	request.Header.Set("Content-Type", "application/json")
	if idempotencyKey != "" {
		request.Header.Set(protocol.IdempotencyHeader, idempotencyKey)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, refusal(response)
	}
	return response, nil
}

func refusal(response *http.Response) error {
	defer func() { _ = response.Body.Close() }()
	var refused protocol.Error
	err := json.UnmarshalRead(io.LimitReader(response.Body, protocol.MaxBodyBytes), &refused)
	if err == nil && refused.Code != "" {
		return &refused
	}
	if response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%w: a proxy answered %s", ErrUnreachable, response.Status)
	}
	return fmt.Errorf("the server answered %s, and does not seem to be a Delta daemon", response.Status)
}
