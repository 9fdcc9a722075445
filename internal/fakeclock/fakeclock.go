// Package fakeclock is the clock behind atomicgentest.Clock. It is a leaf so
// that the root package's own tests can use it too.
package fakeclock

import (
	"sync"
	"time"
)

// A Clock moves when it is told to. It is safe for concurrent use.
type Clock struct {
	mu        sync.Mutex
	wall      time.Time
	monotonic time.Duration
	running   bool
	updated   time.Time // the real time up to which a running clock has moved
}

// New returns a clock that stands at the given time.
func New(wall time.Time) *Clock { return &Clock{wall: wall.Round(0)} }

// lock also brings a running clock up to date.
func (c *Clock) lock() {
	c.mu.Lock()
	if c.running {
		now := time.Now()
		c.advance(now.Sub(c.updated))
		c.updated = now
	}
}

func (c *Clock) advance(d time.Duration) {
	c.wall = c.wall.Add(d)
	c.monotonic += d
}

// Wall returns the time of day.
func (c *Clock) Wall() time.Time {
	c.lock()
	defer c.mu.Unlock()
	return c.wall
}

// Monotonic returns the time that has passed, which Step and Set leave alone.
func (c *Clock) Monotonic() time.Duration {
	c.lock()
	defer c.mu.Unlock()
	return c.monotonic
}

// Advance lets d pass.
func (c *Clock) Advance(d time.Duration) {
	c.lock()
	defer c.mu.Unlock()
	c.advance(d)
}

// Step moves the time of day alone, either way.
func (c *Clock) Step(d time.Duration) {
	c.lock()
	defer c.mu.Unlock()
	c.wall = c.wall.Add(d)
}

// Set steps the time of day to t.
func (c *Clock) Set(t time.Time) {
	c.lock()
	defer c.mu.Unlock()
	c.wall = t.Round(0)
}

// Run makes the clock also move with package time from now on.
func (c *Clock) Run() {
	c.lock()
	defer c.mu.Unlock()
	c.running, c.updated = true, time.Now()
}
