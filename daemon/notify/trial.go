package notify

import (
	"context"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

func (s *Service) tester(f *family) func(context.Context, *api.Call, protocol.ByID) (protocol.Delivery, error) {
	return func(ctx context.Context, call *api.Call, in protocol.ByID) (protocol.Delivery, error) {
		return s.test(ctx, call, in, f)
	}
}

// test sends at once, whatever the destination's state. A success ends a run of failures, so that what is
// waiting goes out.
func (s *Service) test(ctx context.Context, call *api.Call, in protocol.ByID, f *family) (protocol.Delivery, error) {
	m, err := store.Reading(ctx, s.db, func(r *store.Reader) (*message, error) {
		d, err := f.find(r, in.ID)
		if err != nil {
			return nil, err
		}
		return s.noticeMessage(r, d, protocol.Notice{Event: f.tested, Timestamp: r.Now, Operator: call.By.Name})
	})
	if err != nil {
		return protocol.Delivery{}, err
	}
	result := s.sender.send(ctx, m)
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Delivery, error) {
		d, err := f.find(&tx.Reader, in.ID)
		if err != nil {
			return protocol.Delivery{}, err
		}
		if result.problem == "" && d.Active && d.Trouble.Failures > 0 {
			d.Trouble = store.Trouble{}
			err = save(tx, by.Number, d, f.recovered)
		}
		delivery := result.delivery(tx.Now, d, m)
		if err != nil {
			return protocol.Delivery{}, err
		}
		return f.wireDelivery(delivery), tx.AddDelivery(delivery)
	})
}
