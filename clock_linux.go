package atomicgen

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// kernelRejectsCounter reports whether the kernel has found the TSC unstable.
// It tests every core, which a process cannot. Sandboxes hide the file.
func kernelRejectsCounter() bool {
	if runtime.GOARCH != "amd64" {
		return false
	}
	available, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/available_clocksource")
	return err == nil && lacksTSC(string(available))
}

// lacksTSC reads the list of clocksources, from which the kernel drops one that
// it has rejected. Which of the others it prefers says nothing about the TSC.
func lacksTSC(available string) bool { return !slices.Contains(strings.Fields(available), "tsc") }

// maxNanosleepers bounds the threads that waiting callers hold, process-wide.
const maxNanosleepers = 8

var nanosleepers atomic.Int32

// preciseSleep wakes within about 50 µs of d, where time.Sleep can be a whole
// tick late. It holds a thread, so only a few callers at a time get it.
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
