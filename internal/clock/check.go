package clock

import "time"

const (
	// maxDrift is how far the counter may stray from the monotonic clock: one
	// part in 512, or four times what NTP's steady trimming can cause.
	maxDrift = 512
	// Probation is how long the counter must behave after a fault. One that
	// differs between cores seems sound until the writer changes core.
	Probation = time.Second
)

// A counterCheck measures the CPU's counter against the monotonic clock, and
// trusts it only while the rate measured before predicts each new sample. So a
// jump, a stop or a reset never becomes a rate in use.
type counterCheck struct {
	resolution time.Duration // Hardware.Resolution

	rate            float64       // nanoseconds per count; 0 if unknown
	missPerValidity time.Duration // the last prediction's error, had it been for an anchor's whole validity
	base, last      counterSample // where the next measurement starts, and the next prediction

	fault     time.Duration // by how much it last failed; 0 once it is trusted again
	faultedAt time.Duration
}

// update takes in a sample, and reports whether the counter may be used after it.
func (k *counterCheck) update(s counterSample) (sound bool) {
	last := k.last
	k.last = s
	if last == (counterSample{}) {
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
	k.missPerValidity = min(miss, maxErrorBound) * Validity / max(elapsed, 1)
	k.measureRate(s)

	if s.mono-k.faultedAt >= Probation {
		k.fault = 0
	}
	return predicted && k.fault == 0
}

// measureRate renews the rate, once enough time has passed to know it within maxDrift.
func (k *counterCheck) measureRate(s counterSample) {
	elapsed, counted := s.mono-k.base.mono, int64(s.count-k.base.count)
	if counted > 0 && elapsed/maxDrift >= k.uncertainty(k.base, s) {
		k.rate, k.base = float64(elapsed)/float64(counted), s
	}
}

// scale says how to count on from a sample that the check trusts.
func (k *counterCheck) scale(s counterSample) scale {
	oneCount := time.Duration(k.rate) + 1 // lost in the sample, and again in an estimate
	off := s.took + 2*oneCount + k.missPerValidity
	return scale{onCounter: true, count: s.count, rate: k.rate, errorBound: min(2*off, maxErrorBound)}
}

// uncertainty bounds the error in the time between two samples.
func (k *counterCheck) uncertainty(from, to counterSample) time.Duration {
	return from.took + to.took + k.resolution
}
