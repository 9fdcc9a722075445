// Package await holds the two ways in which this module waits under a context:
// trying again, and walking away from a call that cannot be cancelled.
package await

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// A Backoff is a delay that doubles from First up to Longest.
type Backoff struct{ First, Longest time.Duration }

// Retry calls try until it no longer asks to go again, and returns its last
// error. If ctx ends between two tries, the error matches ctx's as well.
//
// Each pause is a random half to whole of the delay, so that callers who failed
// together do not come back together.
func (b Backoff) Retry(ctx context.Context, try func() (again bool, err error)) error {
	for delay := b.First; ; delay = min(2*delay, b.Longest) {
		again, err := try()
		if !again {
			return err
		}
		select {
		case <-time.After(delay - rand.N(delay/2+1)):
		case <-ctx.Done():
			if err == nil {
				return ctx.Err()
			}
			return fmt.Errorf("%w: %w", err, ctx.Err())
		}
	}
}

// OrAbandon returns the error of call, or that of ctx as soon as it ends. An
// abandoned call runs on, so read what it writes only after a nil error.
func OrAbandon(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
