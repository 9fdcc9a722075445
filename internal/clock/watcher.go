package clock

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Watcher reads a Source and finds its steps: changes in the offset between
// its wall clock and its monotonic clock. A resume from suspend is a forward
// step. It is safe for concurrent use and takes no lock.
type Watcher struct {
	Source

	// These and stepped are the last note.
	started               atomic.Bool
	offset, notedAt, took atomic.Int64

	stepped       atomic.Int64 // see Reading.Stepped
	back, forward atomic.Uint64
}

// MinStep is the least change of the time of day that can count as a step.
const MinStep = 500 * time.Microsecond

// noteEvery spares frequent readers a write to shared memory on each call.
const noteEvery = 10 * time.Millisecond

// Read asks the source for the time.
func (w *Watcher) Read() Reading { return w.observe().reading() }

// NewStep reads the source, and returns the size of any step that no other
// reader has found. It is negative if the time of day went back.
func (w *Watcher) NewStep() time.Duration { return w.observe().newStep }

// Steps returns how many steps have been found so far.
func (w *Watcher) Steps() (back, forward uint64) { return w.back.Load(), w.forward.Load() }

// An observation is what one reader learned from the source.
type observation struct {
	sample
	// stepped is Reading.Stepped. It can lack the latest step, if the reader was paused
	// or another is just noting that step, but it never has one twice.
	stepped int64
	newStep time.Duration // if this reader was the first to find one
}

func (o observation) reading() Reading { return Reading{Wall: Micros(o.wall), Stepped: o.stepped} }

// observe samples the source, judges whether it has been stepped, and notes the result.
func (w *Watcher) observe() observation {
	last := w.lastNote() // first, so that the sample is the later of the two
	s := w.sample()
	step, worthNoting := w.judge(last, s)
	o := observation{sample: s, stepped: last.stepped + step}
	if worthNoting && w.record(last, s, step) {
		o.newStep = Duration(step)
	}
	return o
}

// A sample is one reading of both clocks.
type sample struct {
	wall time.Time
	mono time.Duration // just after wall was read
	took time.Duration // which bounds the error in the offset between them
}

func (w *Watcher) sample() sample {
	before, wall, after := w.Monotonic(), w.Wall(), w.Monotonic()
	return sample{wall, after, after - before}
}

// offset returns how far the wall clock is ahead of the monotonic one, in microseconds.
func (s sample) offset() int64 { return Micros(s.wall) - (2*s.mono-s.took).Microseconds()/2 }

// nearest returns the offset that the sample allows which is nearest to another. It is
// no further from the truth than that other, nor than the time that the sample took.
func (s sample) nearest(offset int64) int64 {
	errorBound := s.took.Microseconds() / 2
	return min(max(offset, s.offset()-errorBound), s.offset()+errorBound)
}

// A note is what a Watcher has recorded of earlier samples. Its fields are stored one by
// one, so took may be from an earlier note than offset. It still bounds the offset's error,
// because the offset only gets more exact while the clocks neither step nor drift. If they
// do, a slow sample and a race together can show a false step, as large as that sample's error.
type note struct {
	exists          bool
	stepped, offset int64
	mono, took      time.Duration
}

// lastNote loads offset last, and record stores it first. So a note never pairs an old
// offset with a sum that has the step since, or with the error bound of a later offset.
func (w *Watcher) lastNote() note {
	return note{
		stepped: w.stepped.Load(), exists: w.started.Load(),
		mono: time.Duration(w.notedAt.Load()), took: time.Duration(w.took.Load()),
		offset: w.offset.Load(),
	}
}

// judge returns by how many microseconds the wall clock was stepped between a note
// and a sample, and whether the sample should replace that note.
func (w *Watcher) judge(last note, s sample) (step int64, worthNoting bool) {
	if !last.exists {
		return 0, true
	}
	// A sample that took far longer than the last was paused, and is too vague to
	// judge. An injected clock that moves whenever it is read is always as vague.
	if s.took >= 2*last.took+w.minStep(0) {
		return 0, false
	}
	change, elapsed := s.offset()-last.offset, s.mono-last.mono
	if Duration(change).Abs() <= w.minStep(elapsed)+s.took/2+last.took {
		return 0, elapsed >= noteEvery
	}
	return change, true
}

// record replaces the last note with a sample, unless another reader has done so first.
func (w *Watcher) record(last note, s sample, step int64) bool {
	offset := s.offset()
	if last.exists && step == 0 {
		offset = s.nearest(last.offset)
	}
	if !w.offset.CompareAndSwap(last.offset, offset) {
		return false
	}
	w.stepped.Add(step)
	w.took.Store(int64(s.took))
	w.notedAt.Store(int64(s.mono))
	w.started.Store(true)
	if step < 0 {
		w.back.Add(1)
	} else if step > 0 {
		w.forward.Add(1)
	}
	return true
}

// minStep returns the least change of offset that counts as a step, between
// readings that far apart. Linux slews both clocks together. Other systems'
// drift apart by up to 1,000 ppm, and may count whole milliseconds.
func (w *Watcher) minStep(elapsed time.Duration) time.Duration {
	if runtime.GOOS != "linux" && (w.Source == Real{} || w.Source == Standard{}) {
		return 2*time.Millisecond + max(elapsed, 0)/1000
	}
	return MinStep
}
