package evidence

import "sync"

const maxCachedBytes = 8 << 20

// reply is an answer of GitHub's.
type reply struct {
	etag string
	body []byte
	more bool // another page follows
}

// replyCache lets a request be conditional. One that GitHub answers with 304 does not count against its rate limit.
type replyCache struct {
	mu        sync.Mutex
	byAddress map[string]reply
	bytes     int
}

func (c *replyCache) recall(address string) reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byAddress[address]
}

// remember starts afresh when the cache is full.
func (c *replyCache) remember(address string, answer reply) {
	if answer.etag == "" || len(answer.body) > maxCachedBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += len(answer.body) - len(c.byAddress[address].body)
	if c.byAddress == nil || c.bytes > maxCachedBytes {
		c.byAddress = map[string]reply{}
		c.bytes = len(answer.body)
	}
	c.byAddress[address] = answer
}
