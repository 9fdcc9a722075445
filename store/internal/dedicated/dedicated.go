// Package dedicated gives a store a connection of its own.
//
// A lease cannot rely on the application's pool. The handlers that hold all of the pool's
// connections may be waiting for an ID, and so for the very renewal that needs one. And
// after a failover every idle connection may be dead, and each takes a timeout to find out.
//
// So a store dials one connection with the pool's settings, and its calls take turns
// on it. It keeps the connection until that fails or has been idle for a while. A
// call borrows from the application's pool only if there is no connection and a dial
// does not bring one promptly.
package dedicated

import (
	"context"
	"fmt"
	"time"
)

const (
	// linger is how long an idle connection is kept. A holder calls every second.
	linger = 3 * time.Second
	// patience is how long calls wait for a dial before they borrow. It leaves a
	// lease's call, which has 2 s, most of its time.
	patience = 500 * time.Millisecond
	// dialTimeout bounds a dial for as long as borrowing works, and urgentDialTimeout
	// once it fails. The address may have changed, which only a new dial would find.
	dialTimeout, urgentDialTimeout = 10 * time.Second, 1500 * time.Millisecond
	// The pause between dials that fail doubles from firstPause to longestPause.
	firstPause, longestPause = time.Second, 30 * time.Second
)

// A Driver makes a store's connections. C is what the store sends its calls through.
type Driver[C any] struct {
	// Shared is the application's pool.
	Shared C
	// Dial returns a live connection with Shared's settings. If Dial is nil, every
	// call uses Shared.
	Dial  func(context.Context) (C, error)
	Close func(C)
}

// A Call uses a connection, and reports whether that is dead or leads to a server
// which is no longer the primary. A Call that fails may be made again.
type Call[C any] func(ctx context.Context, conn C) (dead bool, err error)

// A Conn is a store's own connection. It is safe for concurrent use.
type Conn[C any] struct {
	driver Driver[C]

	// turn is held during each call, and guards the fields below. Calls that
	// borrow hold it too, so a stalled server gets one call at a time.
	turn     chan struct{}
	dial     *dial[C] // the latest, or nil once it has been discarded
	pause    time.Duration
	redialAt time.Time
	idle     *time.Timer
}

// New returns a Conn, which dials at its first call.
func New[C any](driver Driver[C]) *Conn[C] {
	return &Conn[C]{driver: driver, turn: make(chan struct{}, 1)}
}

// Use waits for its turn, and makes the call.
func (c *Conn[C]) Use(ctx context.Context, call Call[C]) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.driver.Dial == nil {
		_, err := call(ctx, c.driver.Shared)
		return err
	}
	select {
	case c.turn <- struct{}{}:
		defer c.endTurn()
	case <-ctx.Done():
		return fmt.Errorf("an earlier call is still waiting for the server: %w", ctx.Err())
	}

	// A connection that was kept may have died since, so its failure leads to a dial.
	if final, err := c.callOwn(ctx, call); final {
		return err
	}
	c.dialIfDue(ctx)
	if err := c.dial.waitBriefly(ctx); err != nil {
		return err
	}
	if final, err := c.callOwn(ctx, call); final {
		return err
	}
	err := c.callShared(ctx, call)
	if err != nil && ctx.Err() == nil && c.dial.succeeded() { // a slow dial has overtaken it
		_, err = c.callOwn(ctx, call)
	}
	return err
}

// callOwn makes a call on the store's connection, and discards that if it fails. The
// result is not final if there is no connection, or if it died with time to spare.
func (c *Conn[C]) callOwn(ctx context.Context, call Call[C]) (final bool, err error) {
	if !c.dial.succeeded() {
		return false, nil
	}
	dead, err := call(ctx, c.dial.conn)
	if dead || wasCutShort(ctx, err) {
		c.discard()
		return ctx.Err() != nil, err
	}
	c.resetBackoff()
	return true, err
}

// callShared makes a call on the application's pool. It gives up if the dial succeeds
// meanwhile, because the pool may be full or may have lent a dead connection.
func (c *Conn[C]) callShared(ctx context.Context, call Call[C]) error {
	borrowing, cancel := c.dial.untilSuccess(ctx)
	defer cancel()
	dead, err := call(borrowing, c.driver.Shared)
	if dead || wasCutShort(ctx, err) {
		// Backing off is right only while borrowing works.
		c.resetBackoff()
		if c.dial.pendingFor(urgentDialTimeout) {
			c.discard()
		}
	}
	if wasCutShort(ctx, err) && c.dial.failed() {
		return fmt.Errorf("%w, in the application's pool; the store's own connection failed: %s", err, c.dial.err.Error())
	}
	return err
}

// wasCutShort reports a call that ended with its context. A silent server looks
// no different, so its connection counts as dead.
func wasCutShort(ctx context.Context, err error) bool { return err != nil && ctx.Err() != nil }

func (c *Conn[C]) dialIfDue(ctx context.Context) {
	wanted := c.dial == nil || c.dial.failed()
	if !wanted || time.Now().Before(c.redialAt) {
		return
	}
	c.pause = min(max(2*c.pause, firstPause), longestPause)
	c.redialAt = time.Now().Add(c.pause)
	c.dial = startDial(ctx, c.driver)
}

func (c *Conn[C]) resetBackoff() { c.pause, c.redialAt = 0, time.Time{} }

// discard closes in the background, since parting from a silent server can take long.
func (c *Conn[C]) discard() {
	go c.dial.close()
	c.dial = nil
}

func (c *Conn[C]) endTurn() {
	if c.idle != nil {
		c.idle.Stop()
	}
	c.idle = time.AfterFunc(linger, c.CloseIfIdle)
	<-c.turn
}

// CloseIfIdle closes the connection unless a call is under way. A later call dials again.
func (c *Conn[C]) CloseIfIdle() {
	select {
	case c.turn <- struct{}{}:
		last := c.dial
		c.dial = nil
		<-c.turn
		last.close()
	default:
	}
}
