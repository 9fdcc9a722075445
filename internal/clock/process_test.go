package clock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Every anchor here gives the same time at one count, and any mix of two another.
func TestAnchorsAreNeverTorn(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("proves nothing on one core")
	}
	const count, enough = 1 << 30, 5000
	want := time.Date(2025, 6, 1, 12, 0, 0, 500_000, time.UTC)
	var c Process
	c.Init(Hardware{})
	var stop atomic.Bool
	var writing sync.WaitGroup
	writing.Go(func() {
		for n := uint64(0); !stop.Load(); n = (n + 1) % 30 {
			ago, rate := time.Duration(n)*time.Millisecond, 125*float64(1+n%2) // rates that the anchor holds exactly
			var s counterSample
			s.wall = want.Add(-ago)
			c.publish(newAnchor(s, scale{count: count - uint64(float64(ago)/rate), rate: rate}), Key{}, false)
		}
	})
	defer writing.Wait()
	defer stop.Store(true)

	overtaken := 0
	for deadline := time.Now().Add(20 * time.Second); overtaken < enough; {
		if time.Now().After(deadline) {
			t.Skipf("proved little: only %d of %d readers were overtaken in 20 s", overtaken, enough)
		}
		for range 1000 {
			var now Reading
			version := c.Line().Version()
			if c.At(count, &now) && now.Wall != want.UnixMicro() {
				t.Fatalf("an estimate is %d us off", now.Wall-want.UnixMicro())
			}
			if ms, ok := c.Line().Milli(count); ok && ms != want.UnixMilli() {
				t.Fatalf("an estimate is %d ms off", ms-want.UnixMilli())
			}
			if c.Line().Version() != version {
				overtaken++
			}
		}
	}
}
