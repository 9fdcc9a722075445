package drift

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestKernel(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	for name, c := range map[string]struct {
		timex unix.Timex
		want  Kernel
	}{
		"synchronised":           {unix.Timex{Esterror: 1000, Maxerror: 16_000}, Kernel{true, ms, 16 * ms}},
		"chrony without rtcsync": {unix.Timex{Status: unix.STA_UNSYNC, Esterror: 1000, Maxerror: 16_000}, Kernel{true, ms, 16 * ms}},
		"no daemon since boot":   {unix.Timex{Status: unix.STA_UNSYNC, Esterror: 16e6, Maxerror: 16e6}, Kernel{false, 16 * s, 16 * s}},
		"a daemon that died":     {unix.Timex{Status: unix.STA_UNSYNC, Esterror: 1000, Maxerror: 16e6}, Kernel{false, ms, 16 * s}},
	} {
		if got := kernelFrom(&c.timex); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	// Some sandboxes forbid even reading.
	if r := check(t); r.Kernel == nil && !errors.Is(r.Err, unix.EPERM) {
		t.Errorf("the real kernel gave %+v", r)
	}
}
