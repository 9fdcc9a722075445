package atomicgen

import "math/bits"

// A calibration lets the CPU counter stand in for the monotonic clock.
type calibration struct {
	rate    uint64 // nanoseconds per count, times 2^32, rounded down; 0 if unknown
	inverse uint64 // counts per nanosecond, times 2^32
	span    uint64 // counts past the anchor for which it is trusted
	slack   int64  // the most by which an estimate can be early, in nanoseconds
}

// mul32 multiplies by a 32.32 fixed-point number.
func mul32(x, fixed uint64) uint64 {
	hi, lo := bits.Mul64(x, fixed)
	return hi<<32 | lo>>32
}

// div32 returns x/y in 32.32 fixed point, or 0 if that does not fit.
func div32(x, y uint64) uint64 {
	if x>>32 >= y {
		return 0
	}
	q, _ := bits.Div64(x>>32, x<<32, y)
	return q
}

// calibrate measures the counter between two anchors. It is trusted only if
// the rate measured before predicted this interval, and then for no more than
// four such intervals. So one jump, stop or reset never becomes a rate in use.
// sound is false if the counter contradicts the earlier calibration.
func calibrate(prev, next *anchor) (c calibration, sound bool) {
	elapsed, counted := next.mono-prev.mono, next.count-prev.count
	blur := prev.blur + next.blur

	// 1/4096 allows for NTP's steady trimming of the monotonic clock.
	miss := elapsed - int64(mul32(counted, prev.rate))
	agrees := prev.rate != 0 && int64(counted) > 0 &&
		max(miss, -miss) <= blur+elapsed>>12+prev.rateError(elapsed)
	sound = agrees || prev.span == 0

	if prev.life == 0 || next.life == 0 || elapsed < minBaseline || int64(counted) <= 0 {
		return calibration{}, sound
	}
	// The shortest time and the most counts that the readings allow make the
	// rate a lower bound, so that an estimate is never ahead of the clock.
	c.rate = div32(uint64(elapsed-next.blur), counted+1)
	c.inverse = div32(counted, uint64(elapsed))
	if c.rate == 0 || c.inverse == 0 {
		return calibration{}, sound
	}
	trusted := min(4*min(elapsed, resyncEvery), next.life)
	grain := int64(c.rate>>32) + 1
	c.slack = next.blur + grain + (blur+2*grain)*trusted/elapsed + trusted>>20
	if agrees {
		c.span = mul32(uint64(trusted), c.inverse)
	}
	return c, sound
}

// rateError bounds the error that the rate's own uncertainty builds up. slack
// covers at least minBaseline of it; the cap keeps a long gap from excusing
// everything.
func (c *calibration) rateError(elapsed int64) int64 {
	return min(c.slack*(min(elapsed, 1<<40)/minBaseline+1), c.slack+elapsed>>8)
}

// A window is the stretch of counter values, [until-reach, until), in which
// the fast path may go on using the word's tick.
type window struct{ until, reach uint64 }

// estimate returns the tick at a counter value, with no clock reading, and the
// nanoseconds for which it is sure to last. It declines, with none left, if the
// counter is not trusted there, or so near a tick's end that its error could matter.
func (t *timeline) estimate(count uint64) (tick, left int64) {
	version := t.anchors.version.Load() &^ 1
	c := t.anchors.cell(version)
	counted := count - c.count.Load()
	if counted >= c.span.Load() { // unsigned, so also if the counter went back
		return 0, 0
	}
	elapsed := int64(mul32(counted, c.rate.Load()))
	if lead := c.lead.Load(); lead != 0 {
		elapsed = slewed(elapsed, lead)
	}
	// The counter was read up to blur before the wall clock.
	into, tick, slack := c.idInto.Load()-c.blur.Load()+elapsed, c.idTick.Load(), c.slack.Load()
	if !t.anchors.intact(version) || into < 0 {
		return 0, 0
	}
	ticks := uint64(into) / uint64(t.tickNanos)
	return tick + int64(ticks), max(int64(ticks+1)*t.tickNanos-into-slack, 0)
}

// window turns an estimate into counter values. It is empty if there was none.
func (t *timeline) window(count uint64, left int64) window {
	version := t.anchors.version.Load() &^ 1
	c := t.anchors.cell(version)
	counted, span, inverse := count-c.count.Load(), c.span.Load(), c.inverse.Load()
	if left == 0 || counted >= span || !t.anchors.intact(version) {
		return window{}
	}
	return window{
		until: count + min(mul32(uint64(left), inverse), span-counted),
		reach: min(mul32(uint64(t.tickNanos), inverse), span),
	}
}

// monotonicCounter is the counter where the CPU's cannot be used.
func monotonicCounter() uint64 { return uint64(monotonic()) }
