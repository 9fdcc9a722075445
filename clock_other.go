//go:build !linux

package atomicgen

import "time"

// kernelClocksource is unknown here, so the CPU counter goes unused.
func kernelClocksource() string { return "" }

// systemStepTolerance allows for a wall clock that counts whole milliseconds,
// and that is slewed apart from the monotonic clock by up to 1,000 ppm.
func systemStepTolerance(elapsed int64) int64 {
	return int64(2*time.Millisecond) + max(elapsed, 0)/1000
}

func preciseSleep(d time.Duration) { time.Sleep(d) }
