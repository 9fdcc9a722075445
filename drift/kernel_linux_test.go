package drift

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestKernel(t *testing.T) {
	timex := unix.Timex{Esterror: 250, Maxerror: 16000}
	if got := kernelFrom(unix.TIME_OK, &timex); got != (Kernel{true, 250 * time.Microsecond, 16 * time.Millisecond}) {
		t.Errorf("got %+v", got)
	}
	if kernelFrom(unix.TIME_ERROR, &timex).Synchronised || kernelFrom(unix.TIME_OK, &unix.Timex{Status: unix.STA_UNSYNC}).Synchronised {
		t.Error("an unsynchronised kernel reads as synchronised")
	}
	// Some sandboxes forbid even reading.
	if r := check(t); r.Kernel == nil && !errors.Is(r.Err, unix.EPERM) {
		t.Errorf("the real kernel gave %+v", r)
	}
}
