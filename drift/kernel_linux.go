package drift

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

func readKernel() (Kernel, error) {
	var t unix.Timex // with no mode bits, adjtimex only reads
	state, err := unix.Adjtimex(&t)
	if err != nil {
		return Kernel{}, fmt.Errorf("drift: adjtimex: %w", err)
	}
	return kernelFrom(state, &t), nil
}

func kernelFrom(state int, t *unix.Timex) Kernel {
	return Kernel{
		Synchronised:   state != unix.TIME_ERROR && t.Status&unix.STA_UNSYNC == 0,
		EstimatedError: time.Duration(t.Esterror) * time.Microsecond,
		MaxError:       time.Duration(t.Maxerror) * time.Microsecond,
	}
}
