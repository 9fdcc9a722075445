// Package serial runs callbacks in order without making their sender wait.
package serial

import (
	"sync/atomic"
	"time"
)

// A Queue runs functions one at a time, each on a goroutine of its own, so an
// idle Queue holds nothing. It is safe for concurrent use.
type Queue struct {
	last atomic.Pointer[chan struct{}] // closed when the latest function has returned
}

// Go runs f after every function passed before it has returned.
func (q *Queue) Go(f func()) {
	done := make(chan struct{})
	previous := q.last.Swap(&done)
	go func() {
		defer close(done)
		if previous != nil {
			<-*previous
		}
		f()
	}()
}

// Wait waits until every function has returned, but no longer than limit.
func (q *Queue) Wait(limit time.Duration) {
	last := q.last.Load()
	if last == nil {
		return
	}
	select {
	case <-*last:
	case <-time.After(limit):
	}
}
