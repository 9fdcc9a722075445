// Package serial runs callbacks in order without making their sender wait.
package serial

import "time"

// A Queue runs functions one at a time, each on a goroutine of its own, so an
// idle Queue holds nothing. Calls to its methods must not be concurrent.
type Queue struct{ last chan struct{} }

// Go runs f after every function passed before it has returned.
func (q *Queue) Go(f func()) {
	previous, done := q.last, make(chan struct{})
	q.last = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		f()
	}()
}

// Wait waits until every function has returned, but no longer than limit.
func (q *Queue) Wait(limit time.Duration) {
	if q.last == nil {
		return
	}
	select {
	case <-q.last:
	case <-time.After(limit):
	}
}
