package atomicgen

import (
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// kernelClocksource names the counter behind CLOCK_MONOTONIC, or returns "".
func kernelClocksource() string {
	name, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(name))
}

// systemStepTolerance is constant because Linux slews its wall and monotonic
// clocks together: only a step or a suspend parts them.
func systemStepTolerance(int64) int64 { return minStep }

// maxNanosleepers bounds the threads that waiting callers hold, process-wide.
const maxNanosleepers = 8

var nanosleepers atomic.Int32

// preciseSleep wakes within about 50 µs of d, where time.Sleep can be a whole
// tick late. It holds a thread, so only a few callers get it, and those keep
// the ticks in use while the rest oversleep.
func preciseSleep(d time.Duration) {
	if nanosleepers.Add(1) > maxNanosleepers {
		nanosleepers.Add(-1)
		time.Sleep(d)
		return
	}
	ts := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&ts, nil) // a signal only wakes the caller early
	nanosleepers.Add(-1)
}
