package dedicated

import (
	"context"
	"fmt"
	"time"
)

// A dial is one attempt to connect, and the connection if it succeeds. It runs in
// the background, so a call that cannot wait for it still leaves it to the next.
// A nil *dial is no attempt at all.
type dial[C any] struct {
	driver  Driver[C]
	started time.Time
	cancel  context.CancelFunc

	done chan struct{} // closed once conn and err are set
	conn C
	err  error
}

func startDial[C any](ctx context.Context, driver Driver[C]) *dial[C] {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
	d := &dial[C]{driver: driver, started: time.Now(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		defer cancel()
		d.conn, d.err = driver.Dial(ctx)
	}()
	return d
}

func (d *dial[C]) ended() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

func (d *dial[C]) succeeded() bool { return d != nil && d.ended() && d.err == nil }

func (d *dial[C]) failed() bool { return d != nil && d.ended() && d.err != nil }

func (d *dial[C]) pendingFor(atLeast time.Duration) bool {
	return d != nil && !d.ended() && time.Since(d.started) >= atLeast
}

// waitBriefly waits until the dial has ended, or is too old to count as prompt.
func (d *dial[C]) waitBriefly(ctx context.Context) error {
	if d == nil {
		return nil
	}
	select {
	case <-d.done:
	case <-time.After(patience - time.Since(d.started)):
	case <-ctx.Done():
		return fmt.Errorf("connect: %w", ctx.Err())
	}
	return nil
}

// untilSuccess returns a context that also ends if the dial succeeds.
func (d *dial[C]) untilSuccess(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if d != nil {
		go func() {
			select {
			case <-d.done:
				if d.err == nil {
					cancel()
				}
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

// close stops the dial, or closes its connection.
func (d *dial[C]) close() {
	if d == nil {
		return
	}
	d.cancel()
	<-d.done
	if d.err == nil {
		d.driver.Close(d.conn)
	}
}
