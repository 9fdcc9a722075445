// Package sandbox lets a test's clock cut the generators built on it off from
// the rest of the process, with no option in the public API that production
// code could misuse.
package sandbox

import "time"

// A Sandbox is embedded in a clock. A generator that is given that clock skips
// the process's registry of worker IDs, and takes its random bits from the Sandbox.
type Sandbox struct{ random func() uint64 }

// New returns a Sandbox that draws from random, which must be safe for
// concurrent use.
func New(random func() uint64) Sandbox { return Sandbox{random} }

func (s Sandbox) sandbox() Sandbox { return s }

// Random returns the random source of the Sandbox in a clock, or nil if it has none.
func Random(clock interface{ Wall() time.Time }) func() uint64 {
	if c, ok := clock.(interface{ sandbox() Sandbox }); ok {
		return c.sandbox().random
	}
	return nil
}
