package atomicgen

import "sync/atomic"

// An anchor ties ID time to one reading of the clocks.
type anchor struct {
	reading
	calibration
	id   instant
	lead int64 // nanoseconds by which id is ahead of the wall clock
	life int64 // nanoseconds for which it may be extrapolated
}

// anchors publishes an anchor with no lock and no allocation. The writer fills
// the spare cell and then switches cells, so a writer that is paused half-way
// delays nobody: readers use the old cell, and other writers skip their turn.
type anchors struct {
	// version is odd during a write. Bit 1 selects the current cell.
	version atomic.Uint64
	cells   [2]anchorCell
}

// An anchorCell has the fields that estimate reads first.
type anchorCell struct {
	count, span, rate, inverse     atomic.Uint64
	slack, blur, lead              atomic.Int64
	idTick, idInto                 atomic.Int64
	mono, life, wallTick, wallInto atomic.Int64
}

func (s *anchors) cell(version uint64) *anchorCell { return &s.cells[version>>1&1] }

// intact reports whether the cell of a version is still as it was published.
// It is not written again until the version after next is begun.
func (s *anchors) intact(version uint64) bool { return s.version.Load()-version <= 2 }

// load returns the current anchor and its version, which is 0 before the first.
func (s *anchors) load() (anchor, uint64) {
	for {
		version := s.version.Load() &^ 1
		c := s.cell(version)
		a := anchor{
			reading: reading{
				wall: instant{c.wallTick.Load(), c.wallInto.Load()},
				mono: c.mono.Load(), blur: c.blur.Load(), count: c.count.Load(),
			},
			calibration: calibration{
				rate: c.rate.Load(), inverse: c.inverse.Load(), span: c.span.Load(), slack: c.slack.Load(),
			},
			id:   instant{c.idTick.Load(), c.idInto.Load()},
			lead: c.lead.Load(), life: c.life.Load(),
		}
		if s.intact(version) {
			return a, version
		}
	}
}

// publish makes a the successor of a version, unless another caller is first.
func (s *anchors) publish(a *anchor, version uint64) bool {
	if !s.version.CompareAndSwap(version, version+1) {
		return false
	}
	c := s.cell(version + 2)
	c.count.Store(a.count)
	c.span.Store(a.span)
	c.rate.Store(a.rate)
	c.inverse.Store(a.inverse)
	c.slack.Store(a.slack)
	c.blur.Store(a.blur)
	c.lead.Store(a.lead)
	c.idTick.Store(a.id.tick)
	c.idInto.Store(a.id.into)
	c.mono.Store(a.mono)
	c.life.Store(a.life)
	c.wallTick.Store(a.wall.tick)
	c.wallInto.Store(a.wall.into)
	s.version.Store(version + 2)
	return true
}
