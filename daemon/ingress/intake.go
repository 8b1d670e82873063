package ingress

import (
	"container/list"
	"errors"
	"io"
	"sync"
)

const unprovenBytes = 128 << 20

var errCut = errors.New("the upload was cut off to make room")

// intake bounds the memory of bodies whose signatures have not been checked yet, which anyone can send.
//
// When it is full it cuts off the upload that began first. Refusing the newest instead would let a few stalled uploads
// shut every sender out; this way a sender loses only if the whole room is filled again during its own upload.
type intake struct {
	mu      sync.Mutex
	room    int
	holders list.List // of *upload, in the order of their first bytes
}

// upload is a request's body, charged to the intake as it arrives.
type upload struct {
	io.ReadCloser
	intake    *intake
	interrupt func() // ends a read that is waiting; it is never called after end

	place *list.Element
	held  int
	cut   bool
}

func (in *intake) begin(body io.ReadCloser, interrupt func()) *upload {
	return &upload{ReadCloser: body, intake: in, interrupt: interrupt}
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	in := u.intake
	in.mu.Lock()
	defer in.mu.Unlock()
	if !u.cut && n > 0 {
		u.held = u.held + n
		in.room = in.room - n
		if u.place == nil {
			u.place = in.holders.PushBack(u)
		}
	}
	for in.room < 0 {
		oldest := in.holders.Front().Value.(*upload)
		oldest.cut = true
		oldest.release()
		oldest.interrupt()
	}
	if u.cut {
		return 0, errCut
	}
	return n, err
}

func (u *upload) release() {
	if u.place != nil {
		u.intake.holders.Remove(u.place)
		u.intake.room = u.intake.room + u.held
		u.place = nil
	}
}

func (u *upload) wasCut() bool {
	u.intake.mu.Lock()
	defer u.intake.mu.Unlock()
	return u.cut
}

func (u *upload) end() {
	u.intake.mu.Lock()
	defer u.intake.mu.Unlock()
	u.release()
}
