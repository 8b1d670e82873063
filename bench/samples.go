package main

import (
	"cmp"
	"slices"
	"time"
)

// percentile returns the value below which the given share of samples lie.
func percentile[T cmp.Ordered](samples []T, share float64) (value T) {
	if len(samples) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(samples))[min(int(share*float64(len(samples))), len(samples)-1)]
}

func median[T cmp.Ordered](samples []T) T { return percentile(samples, 0.5) }

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// timed returns how long f took.
func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

// alternate runs the sides in turn, so that a change in the machine's mood meets all alike, and returns each side's samples.
func alternate[T any](rounds int, sides ...func() T) [][]T {
	samples := make([][]T, len(sides))
	for range rounds {
		for i, side := range sides {
			samples[i] = append(samples[i], side())
		}
	}
	return samples
}

// medianTimes is alternate for calls that are timed, and returns each one's median.
func medianTimes(rounds int, calls ...func()) []time.Duration {
	sides := make([]func() time.Duration, len(calls))
	for i, call := range calls {
		sides[i] = func() time.Duration { return timed(call) }
	}
	medians := make([]time.Duration, len(calls))
	for i, samples := range alternate(rounds, sides...) {
		medians[i] = median(samples)
	}
	return medians
}
