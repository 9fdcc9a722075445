// Package clock tells generators the time, in microseconds.
//
// A [Watcher] reads a real or injected clock, and notices when it is stepped.
// A [Process] does the same for the system's clock, and can also estimate the
// time from the CPU's counter, for less than it costs to ask the system.
//
// The time only decides which tick an ID shows. Within a process, order and uniqueness
// come from the generator's word, so no error in the time can cause a duplicate. The
// [Key] is different: it keeps the random bits of two copies of a process apart, and a
// fault in renewing it could make their 128-bit IDs equal.
package clock

import "time"

// A Clock is what a [Process] and a [Watcher] have in common.
type Clock interface {
	// Read asks the source for the time.
	Read() Reading
	// Monotonic returns the source's monotonic time.
	Monotonic() time.Duration
	// Steps returns how many steps have been found so far.
	Steps() (back, forward uint64)
}

// A Reading is the time of day. Its unit is the microsecond: ticks and epochs
// are whole microseconds, and nanoseconds would overflow within the life of
// some layouts.
type Reading struct {
	// The time since 1970, rounded down, is from Wall to Wall+ErrorBound.
	Wall, ErrorBound int64
	// Stepped is the sum of the clock's steps so far, in which a backward step is
	// negative. Without them the clock would show Wall-Stepped.
	Stepped int64
	// CoarseVersion is the [Line.Version] of the anchor that this is an
	// estimate from, if that will be replaced within a millisecond. Otherwise it is 0.
	CoarseVersion uint32

	// Only an estimate has these.
	countsPerMicro uint32
	count          uint64
}

// IsEstimate reports whether the reading came from a counter, which may be faulty.
func (r *Reading) IsEstimate() bool { return r.countsPerMicro != 0 }

// CountAfter returns the count some microseconds after an estimate, for
// [Line.Before]. For any other reading it returns 0, which no count is before.
func (r *Reading) CountAfter(micros int64) uint64 {
	return r.count + uint64(micros)*uint64(r.countsPerMicro)>>CountsFraction
}

// StepGen returns the step generation: 31 bits of Stepped, which almost every step
// changes. It is short enough for the fast path to compare, and is never 0.
func (r *Reading) StepGen() uint32 { return uint32(r.Stepped) | 1 }

// MaxSeconds bounds the Unix times that Micros tells apart, about 139,000 years
// either way, so that the difference of two results always fits in an int64.
const MaxSeconds = 1 << 42

// Micros is t.UnixMicro, but saturates.
func Micros(t time.Time) int64 {
	return min(max(t.Unix(), -MaxSeconds), MaxSeconds)*1e6 + int64(t.Nanosecond()/1e3)
}

// Duration converts microseconds to a Duration, and saturates at 292 years.
func Duration(micros int64) time.Duration {
	const most = (1<<63 - 1) / 1000
	return time.Duration(min(max(micros, -most), most)) * time.Microsecond
}
