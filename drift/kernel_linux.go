package drift

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// unsynchronisedError is the kernel's MaxError at boot, and the most that it
// grows to when no daemon renews it.
const unsynchronisedError = 16 * time.Second

func readKernel() (Kernel, error) {
	var t unix.Timex // with no mode bits, adjtimex only reads
	if _, err := unix.Adjtimex(&t); err != nil {
		return Kernel{}, fmt.Errorf("drift: cannot ask the kernel, so allow the adjtimex system call or give an NTP server: %w", err)
	}
	return kernelFrom(&t), nil
}

// kernelFrom ignores the STA_UNSYNC flag, as timedatectl does: chrony leaves it
// set on a good clock unless it has rtcsync.
func kernelFrom(t *unix.Timex) Kernel {
	maxError := time.Duration(t.Maxerror) * time.Microsecond
	return Kernel{
		Synchronised:   maxError < unsynchronisedError,
		EstimatedError: time.Duration(t.Esterror) * time.Microsecond,
		MaxError:       maxError,
	}
}
