//go:build amd64 && !race

package atomicgen

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

func TestLacksTSC(t *testing.T) {
	for available, want := range map[string]bool{
		"tsc hpet acpi_pm \n": false, "kvm-clock tsc acpi_pm \n": false, "hyperv_clocksource_tsc_page tsc \n": false,
		"hpet acpi_pm \n": true, "hyperv_clocksource_tsc_page acpi_pm \n": true,
	} {
		if lacksTSC(available) != want {
			t.Errorf("lacksTSC(%q) is not %v", available, want)
		}
	}
}

// lowBits makes one of each kind, and returns the bits that are not time or counter.
func lowBits(s *Source) [8]uint64 {
	return [...]uint64{
		NewKairos().v.lo << 22, NewULID().bits().lo << 4, NewUUIDv7().bits().lo << 10,
		NewRandomKairos().Random(), NewRandomULID().bits().lo, NewRandomUUIDv7().bits().lo,
		must(s.ULID()).bits().lo << 4, s.UUIDv4().bits().lo,
	}
}

// The child has one thread and a copy of its random state. It does nothing that
// needs the runtime, and if it is preempted all the same, that trial is dropped.
func TestForkedCopiesPart(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s, compared := must(NewSource()), 0
	for trial := 0; trial < 100 && compared < 10; trial++ {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		fd := w.Fd()
		lowBits(s) // grows the stack and wakes the writer
		runtime.Gosched()
		pid, _, errno := syscall.RawSyscall(syscall.SYS_FORK, 0, 0, 0)
		if errno != 0 {
			t.Skipf("cannot fork: %v", errno)
		}
		if pid == 0 {
			child := lowBits(s)
			_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&child)), unsafe.Sizeof(child))
			_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 0, 0, 0)
		}
		parent := lowBits(s)

		var child [8]uint64
		_ = r.SetReadDeadline(time.Now().Add(time.Second))
		_, err = r.Read(unsafe.Slice((*byte)(unsafe.Pointer(&child)), unsafe.Sizeof(child)))
		_ = syscall.Kill(int(pid), syscall.SIGKILL)
		_, _ = syscall.Wait4(int(pid), nil, 0, nil)
		_, _ = r.Close(), w.Close()
		if err != nil {
			continue
		}
		compared++
		for i := range parent {
			if parent[i] == child[i] {
				t.Errorf("both copies drew %x for kind %d", parent[i], i)
			}
		}
	}
	if compared < 10 {
		t.Errorf("only %d children answered", compared)
	}
}
