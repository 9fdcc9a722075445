package sysclock

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Source is a pair of clocks, as atomicgen.Clock describes them.
type Source interface {
	Wall() time.Time
	Monotonic() time.Duration
}

// A Reading is the time of day, with the monotonic time just before and just
// after it was read. The two are far apart if the reader was paused.
type Reading struct {
	Wall          time.Time
	Before, After time.Duration
}

// MinStep returns the least change of a source's time of day that counts as a
// step, between readings that far apart. Linux slews both clocks together. Other
// systems' drift apart by up to 1,000 ppm, and may count whole milliseconds.
func MinStep(source Source, elapsed time.Duration) time.Duration {
	if runtime.GOOS != "linux" && (source == Real{} || source == Clock{}) {
		return 2*time.Millisecond + max(elapsed, 0)/1000
	}
	return 500 * time.Microsecond
}

// Steps finds the steps of one Source: changes in the offset between its two
// clocks. It is safe for concurrent use and takes no lock. A resume from
// suspend is a forward step.
type Steps struct {
	// Back and Forward count the steps found.
	Back, Forward atomic.Uint64

	started atomic.Bool
	offset  atomic.Int64 // in microseconds, since nanoseconds would end in 2262
	noted   atomic.Int64 // the monotonic time of offset
}

// noteEvery spares frequent readers a write to shared memory on each call.
const noteEvery = 10 * time.Millisecond

// Read reads the clocks. step is negative if the time of day went back. Only
// the first reader to find a step is told of it.
func (s *Steps) Read(source Source) (r Reading, step time.Duration) {
	// Loaded first, so that this reading is the later of the two compared.
	started, known := s.started.Load(), s.offset.Load()
	r = Reading{Before: source.Monotonic(), Wall: source.Wall(), After: source.Monotonic()}
	if r.After-r.Before >= MinStep(source, 0) {
		return r, 0 // a pause could hide a step, or fake one
	}

	offset := Micros(r.Wall) - (r.Before+r.After).Microseconds()/2
	elapsed := r.After - time.Duration(s.noted.Load())
	step = FromMicros(offset - known)
	if !started || step.Abs() <= MinStep(source, elapsed) {
		step = 0
	}
	if started && step == 0 && elapsed < noteEvery {
		return r, 0
	}
	if !s.offset.CompareAndSwap(known, offset) {
		return r, 0
	}
	s.noted.Store(int64(r.After))
	s.started.Store(true)

	if step < 0 {
		s.Back.Add(1)
	} else if step > 0 {
		s.Forward.Add(1)
	}
	return r, step
}

// MaxSeconds bounds the Unix times that Micros tells apart, about 139,000 years
// either way, so that the difference of two results always fits in an int64.
const MaxSeconds = 1 << 42

// Micros is t.UnixMicro, but saturates.
func Micros(t time.Time) int64 {
	return min(max(t.Unix(), -MaxSeconds), MaxSeconds)*1e6 + int64(t.Nanosecond()/1e3)
}

// FromMicros converts microseconds to a Duration, and saturates at 292 years.
func FromMicros(micros int64) time.Duration {
	const most = (1<<63 - 1) / 1000
	return time.Duration(min(max(micros, -most), most)) * time.Microsecond
}
