package atomicgen

import (
	"fmt"
	"runtime"
	"time"
)

// cpuFeatures are read once. All are zero in a build without assembly.
type cpuFeatures struct {
	invariant bool // the counter's rate is constant
	vector    bool
	lse       bool // arm64 has a CAS instruction

	counterName, vectorName string
}

// noCounter is why this process never uses the CPU's counter, or "" if it may.
var noCounter = whyNoCounter(cpu, kernelRejectsCounter())

func whyNoCounter(f cpuFeatures, rejected bool) string {
	switch {
	case f.counterName == "":
		return "this build has no assembly (another CPU, -race, or the purego or noasm tag)"
	case !f.invariant:
		return "the CPU does not report an invariant counter"
	case rejected:
		return "the kernel has rejected the TSC"
	}
	return ""
}

const (
	// maxDrift is how far the counter may stray from the monotonic clock: one
	// part in 512, or four times what NTP's steady trimming can cause.
	maxDrift = 512
	// probation is how long the counter must behave after a fault. One that
	// differs between cores looks sound until the writer changes core.
	probation = time.Second
)

// A counterCheck measures the CPU's counter against the monotonic clock, and
// trusts it only while the rate measured before predicts each new sample. So a
// jump, a stop or a reset never becomes a rate in use.
type counterCheck struct {
	// resolution is the longest that the monotonic clock stands still.
	resolution time.Duration

	rate        float64       // nanoseconds per count; 0 if unknown
	missPerSpan time.Duration // the last prediction's error, had it been for a whole span
	base, last  sample        // where the next measurement starts, and the next prediction

	fault     time.Duration // by how much it last failed; 0 once it is trusted again
	faultedAt time.Duration
}

func systemResolution() time.Duration {
	if runtime.GOOS == "windows" {
		return 15625 * time.Microsecond
	}
	return time.Microsecond
}

// trusts takes in a sample, and reports whether the counter may be used after it.
func (k *counterCheck) trusts(s sample) bool {
	last := k.last
	k.last = s
	if last == (sample{}) {
		k.base = s
		return false
	}

	elapsed, counted := s.mono-last.mono, int64(s.count-last.count)
	miss := (elapsed - time.Duration(float64(counted)*k.rate)).Abs()
	predicted := k.rate > 0
	if (predicted || counted <= 0) && miss > elapsed/maxDrift+k.uncertainty(last, s) {
		k.fault, k.faultedAt = miss, s.mono
		k.rate, k.base = 0, s
		return false
	}
	k.missPerSpan = min(miss, maxDoubt) * anchorSpan / max(elapsed, 1)
	k.measureRate(s)

	if s.mono-k.faultedAt >= probation {
		k.fault = 0
	}
	return predicted && k.fault == 0
}

// measureRate renews the rate, once enough time has passed to know it within maxDrift.
func (k *counterCheck) measureRate(s sample) {
	elapsed, counted := s.mono-k.base.mono, int64(s.count-k.base.count)
	if counted > 0 && elapsed/maxDrift >= k.uncertainty(k.base, s) {
		k.rate, k.base = float64(elapsed)/float64(counted), s
	}
}

// scale says how to count on from a sample that the check trusts.
func (k *counterCheck) scale(s sample) scale {
	oneCount := time.Duration(k.rate) + 1 // lost in the sample, and again in an estimate
	off := s.took + 2*oneCount + k.missPerSpan
	return scale{onCounter: true, count: s.count, rate: k.rate, doubt: min(2*off, maxDoubt)}
}

// uncertainty bounds the error in the time between two samples.
func (k *counterCheck) uncertainty(from, to sample) time.Duration {
	return from.took + to.took + k.resolution
}

// Paths describes the code that this process runs. Its texts are for people,
// and may change.
type Paths struct {
	// Counter is true if the CPU's counter stands in for the monotonic clock.
	// It is checked while IDs are being taken, and is off while it misbehaves.
	Counter bool
	// Clock names the source of time, and Reason says why it was chosen.
	Clock, Reason string
	// Claim names the code that claims an ID.
	Claim string
	// Vector names the instructions that fill batches and, on amd64, convert text.
	Vector string
}

// ActivePaths reports which clock and instructions this process uses now.
func ActivePaths() Paths {
	system.writer.mu.Lock()
	fault := system.writer.check.fault
	system.writer.mu.Unlock()

	p := Paths{Clock: "monotonic clock", Claim: "portable Go", Vector: "portable Go"}
	switch {
	case system.counter == nil:
		p.Reason = noCounter
	case fault != 0:
		p.Reason = fmt.Sprintf("the counter strayed %s from the monotonic clock, and is off until it has been sound for %s", fault, probation)
	default:
		p.Counter, p.Clock, p.Claim = true, cpu.counterName, "assembly"
		p.Reason = "the counter is invariant, and has not strayed from the monotonic clock"
		if cpu.lse {
			p.Claim = "assembly with LSE atomics"
		}
	}
	if cpu.vector {
		p.Vector = cpu.vectorName
	}
	return p
}
