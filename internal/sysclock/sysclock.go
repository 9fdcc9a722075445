// Package sysclock is the system's clock as an atomicgen.Clock.
package sysclock

import "time"

// Start is when the process started.
var Start = time.Now()

// Clock reads the system's clocks.
type Clock struct{}

// Wall returns the time of day, with no monotonic reading to mask its steps.
func (Clock) Wall() time.Time { return time.Now().Round(0) }

// Monotonic returns the time since Start.
func (Clock) Monotonic() time.Duration { return time.Since(Start) }
