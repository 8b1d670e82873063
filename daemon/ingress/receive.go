package ingress

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"delta/daemon/api"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	signedPerSecond, signedBurst = 100, 1000
	// Anyone can cause a refusal, so each kind is logged only this often, and only the latest are kept.
	refusalsPerSecond, refusalBurst, refusalsKept = 0.2, 20, 200
)

var errNoSource = protocol.NotFound.Errorf("there is no active ingress source at this address")

// receiver serves the one route that takes no key.
type receiver struct {
	server *api.Server
	intake *intake

	mu       sync.Mutex
	limiters map[limiterKey]*rate.Limiter
}

type limiterKey struct {
	source  protocol.ID
	refusal protocol.IngressStatus // empty for signed requests
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	receipt, err := rc.receive(w, r)
	if err != nil {
		rc.server.Refuse(w, err)
		return
	}
	rc.server.Reply(w, receipt.HTTPStatus(), receipt)
}

func (rc *receiver) receive(w http.ResponseWriter, r *http.Request) (receipt protocol.Receipt, err error) {
	db := rc.server.DB
	source, err := store.Reading(r.Context(), db, func(reader *store.Reader) (*store.Source, error) {
		return reader.Source(protocol.ID(r.PathValue("id")))
	})
	if err != nil {
		return receipt, err
	}
	if !takesDeliveries(db.Directory(), source) {
		return receipt, errNoSource
	}
	m, rejected, err := rc.prove(w, r, source)
	if err != nil {
		return receipt, err
	}
	// A sender that has given up waiting may never send this event again.
	ctx := context.WithoutCancel(r.Context())
	body := m.body
	row := protocol.IngressDelivery{SourceID: source.ID, BodyBytes: int64(len(body))}
	if rejected != nil {
		if rejected.status == protocol.IngressTooLarge {
			row.BodyBytes = max(r.ContentLength, protocol.MaxPayloadBytes+1)
		}
		return receipt, rc.turnAway(ctx, row, body, rejected)
	}
	if !rc.allow(limiterKey{source: source.ID}, signedPerSecond, signedBurst) {
		return receipt, rc.turnAway(ctx, row, body, reject(protocol.IngressRateLimited, m.scheme().busy,
			"this source takes %d deliveries a second, after a burst of %d; try again in a moment", signedPerSecond, signedBurst))
	}
	row.BodySHA256 = protocol.Text(hashOf(body))
	read := m.read(string(row.BodySHA256))
	if _, err := rc.server.Mask(ctx, store.Daemon, read.texts()); err != nil {
		return receipt, err
	}
	receipt, err = deliver(ctx, db, source, read, row)
	if err != nil {
		return receipt, err
	}
	if read.rejected != nil {
		return receipt, read.rejected.err
	}
	return receipt, nil
}

// prove reads a request's body, and checks its signature.
func (rc *receiver) prove(w http.ResponseWriter, r *http.Request, source *store.Source) (m message, _ *rejection, err error) {
	upload := rc.intake.begin(r.Body, func() {
		_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) // fails only where the connection has ended
	})
	defer upload.end()
	m = message{source: source, header: r.Header}
	r.Body = upload
	m.body, err = api.ReadBody(w, r, protocol.MaxPayloadBytes)
	r.Body = upload.ReadCloser // the server inspects its own body before it reuses the connection
	refusal, _ := errors.AsType[*protocol.Error](err)
	switch {
	case err == nil:
		return m, m.authenticate(rc.server.DB.Clock.Now()), nil
	case upload.wasCut():
		return m, reject(protocol.IngressRateLimited, m.scheme().busy, "too many large requests are arriving at once; try again in a moment"), nil
	case protocol.CodeOf(err) == protocol.TooLarge:
		return m, &rejection{protocol.IngressTooLarge, refusal}, nil
	}
	return m, nil, err
}

func (rc *receiver) allow(key limiterKey, perSecond rate.Limit, burst int) bool {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if rc.limiters[key] == nil {
		rc.limiters[key] = rate.NewLimiter(perSecond, burst)
	}
	return rc.limiters[key].AllowN(rc.server.DB.Clock.Now().Time(), 1)
}

// turnAway returns the refusal of a request that was not read. It emits no event, because the history is never pruned.
func (rc *receiver) turnAway(ctx context.Context, row protocol.IngressDelivery, body []byte, rejected *rejection) error {
	if !rc.allow(limiterKey{row.SourceID, rejected.status}, refusalsPerSecond, refusalBurst) {
		return rejected.err
	}
	row.Status = rejected.status
	row.Detail = protocol.Text(rejected.err.Message)
	if body != nil {
		row.BodySHA256 = protocol.Text(hashOf(body))
	}
	err := rc.server.DB.Write(ctx, func(tx *store.Tx) error {
		if source, err := tx.Source(row.SourceID); source == nil {
			return err
		}
		return tx.AddIngressRefusal(row, refusalsKept)
	})
	if err != nil {
		rc.server.Log.Error("an ingress refusal was not logged", "source", row.SourceID, "error", err)
	}
	return rejected.err
}

// deliver makes the tasks in steps. Each item is looked up in the write that makes its task and runs the rules on it, so
// two copies that arrive at once make one task, and a delivery that is sent again after a crash makes only the rest.
func deliver(ctx context.Context, db *store.DB, source *store.Source, read reading, row protocol.IngressDelivery) (protocol.Receipt, error) {
	type progress struct {
		next    int
		made    []int64
		earlier int64
		receipt protocol.Receipt
	}
	end, err := store.WriteInSteps(ctx, db, progress{}, func(tx *store.Tx, p progress) (progress, bool, error) {
		accepts, err := tx.SourceAccepts(source.ID, source.Secret)
		if err != nil {
			return p, false, err
		}
		if !accepts {
			return p, false, protocol.Unauthenticated.Errorf("the source has just been switched off, removed or given a new secret")
		}
		if p.next == len(read.drafts) {
			p.receipt, err = logDelivery(tx, source, row, read.outcome(len(p.made), p.earlier), p.made)
			return p, true, err
		}
		d := read.drafts[p.next]
		p.next++
		earlier, err := tx.IngressTask(source.ID, d.keys)
		if err != nil || earlier != 0 {
			p.earlier = cmp.Or(p.earlier, earlier)
			return p, false, err
		}
		t, err := work.Create(tx, tx.Actor(store.Daemon), d.fields(tx.Directory, source.Settings), work.Origin{Ingress: source.ID})
		if err != nil {
			return p, false, err
		}
		p.made = append(p.made, t.Number)
		return p, false, tx.AddIngressKeys(source.ID, d.keys, t.Number)
	})
	return end.receipt, err
}

func logDelivery(tx *store.Tx, source *store.Source, row protocol.IngressDelivery, out outcome, made []int64) (protocol.Receipt, error) {
	row.Status = out.status
	row.Detail = protocol.Text(out.detail)
	row.TaskNumber = out.earlier
	if len(made) > 0 {
		row.TaskNumber = made[0]
	}
	receipt := protocol.Receipt{Status: out.status, TaskID: tx.TaskID(row.TaskNumber)}
	if len(made) > 1 {
		receipt.TaskIDs = work.Each(made, tx.TaskID)
	}
	resource.Announce(tx, store.Daemon, protocol.SourceReceived, source.Resource, string(out.status))
	return receipt, tx.AddIngressDelivery(row)
}
