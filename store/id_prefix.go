package store

import "delta/protocol"

// findByPrefix returns the one item that fits the start of an id, and nil if none does or several do.
func findByPrefix[K comparable, T any](items map[K]*T, prefix protocol.ID, fits func(*T) bool) *T {
	if !prefix.IsPrefix() {
		return nil
	}
	var found *T
	for _, item := range items {
		if !fits(item) {
			continue
		}
		if found != nil {
			return nil
		}
		found = item
	}
	return found
}
