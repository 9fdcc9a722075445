// Package highwater is what the stores' counters share: their arguments, and a
// memory of how far they have got.
package highwater

import (
	"fmt"
	"sync/atomic"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/internal/names"
)

// A Mark is the highest value that a counter has returned to this process. A
// counter found below a Mark that was read before the call has gone back.
type Mark struct{ highest atomic.Int64 }

// Load returns the mark, which is 0 at first.
func (m *Mark) Load() int64 { return m.highest.Load() }

// Raise records a value.
func (m *Mark) Raise(value int64) {
	for {
		old := m.Load()
		if old >= value || m.highest.CompareAndSwap(old, value) {
			return
		}
	}
}

// CheckRequest checks the arguments of a reservation.
func CheckRequest(name string, n int) error {
	if n < 1 || n > counter.MaxBlock {
		return fmt.Errorf("%w: cannot reserve %d IDs: the most is %d", atomicgen.ErrArgument, n, counter.MaxBlock)
	}
	return names.Check("the name", name)
}
