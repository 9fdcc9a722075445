package clock

import (
	"time"
	_ "unsafe" // for go:linkname
)

// A Source is a pair of clocks, as atomicgen.Clock describes them.
type Source interface {
	Wall() time.Time
	Monotonic() time.Duration
}

// Start is when the process started.
var Start = time.Now()

var monotonicStart = Real{}.Monotonic()

// SinceStart returns the true time since Start, even inside a testing/synctest bubble.
func SinceStart() time.Duration { return Real{}.Monotonic() - monotonicStart }

// Standard reads package time, so inside a testing/synctest bubble it has the
// bubble's time.
type Standard struct{}

// Wall returns the time of day, with no monotonic reading to mask its steps.
func (Standard) Wall() time.Time { return time.Now().Round(0) }

// Monotonic returns the time since Start.
func (Standard) Monotonic() time.Duration { return time.Since(Start) }

// Real has the true time even inside a bubble. State that outlives a bubble
// must never see any other.
type Real struct{}

// Wall returns the time of day.
func (Real) Wall() time.Time {
	seconds, nanos, _ := now()
	return time.Unix(seconds, int64(nanos))
}

// Monotonic returns the time since some fixed start.
func (Real) Monotonic() time.Duration { return time.Duration(Nanotime()) }

// Package time has no public way past a bubble. Go has promised to keep these
// two for those who link to them: see go.dev/issue/67401.

//go:linkname now time.now
func now() (seconds int64, nanos int32, mono int64)

// Nanotime is Real.Monotonic in nanoseconds.
//
//go:linkname Nanotime runtime.nanotime
func Nanotime() uint64

// InBubble reports whether the caller is inside a testing/synctest bubble, where
// time.Now has no monotonic reading for Round to strip.
func InBubble() bool {
	t := time.Now()
	return t == t.Round(0) //nolint:staticcheck // Equal would ignore the very part that is compared
}
