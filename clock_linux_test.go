//go:build amd64 && !race

package atomicgen

import (
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/clock"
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

// oneOfEach makes an ID in each way that has random bits, and returns those bits
// apart: the counter's start, and the high and low parts of the rest.
func oneOfEach(s *Source) (made [24]uint64) {
	var batch [minBatch]ULID
	FillULID(batch[:])
	kairos, ulid, uuid, own := NewKairos().UUID().bits(), NewULID().bits(), NewUUIDv7().bits(), must(s.ULID()).bits()
	randomULID, randomUUID, v4 := NewRandomULID().bits(), NewRandomUUIDv7().bits(), s.UUIDv4().bits()
	return [...]uint64{
		batch[0].bits().lo << 4,
		kairos.lo << 22 >> 54, kairos.lo << 54, kairos.lo >> 42,
		ulid.lo << 4 >> 44, ulid.lo << 44, ulid.hi,
		uuid.lo << 10 >> 44, uuid.lo << 44, uuid.hi,
		own.lo << 4 >> 44, own.lo << 44, own.hi,
		NewRandomKairos().Random() >> 42, NewRandomKairos().Random() << 44,
		randomULID.hi, randomULID.lo >> 44, randomUUID.hi, randomUUID.lo << 44,
		v4.hi >> 44, v4.lo << 44,
		must(KairosAt(noon)).Random(), must(ULIDAt(noon)).bits().hi, must(UUIDv7At(noon)).bits().hi,
	}
}

// inTwoCopies forks, and runs f in both copies. The child has one thread, so f must
// not need the runtime. If it is preempted all the same, ok is false.
func inTwoCopies[T any](t *testing.T, f func(isChild bool) T) (parent, child T, ok bool) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	fd := w.Fd()
	runtime.Gosched()
	pid, _, errno := syscall.RawSyscall(syscall.SYS_FORK, 0, 0, 0)
	if errno != 0 {
		t.Skipf("cannot fork: %v", errno)
	}
	parent = f(pid == 0)
	if pid == 0 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&parent)), unsafe.Sizeof(parent))
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 0, 0, 0)
	}
	_ = r.SetReadDeadline(time.Now().Add(time.Second))
	_, err = r.Read(unsafe.Slice((*byte)(unsafe.Pointer(&child)), unsafe.Sizeof(child)))
	_ = syscall.Kill(int(pid), syscall.SIGKILL)
	_, _ = syscall.Wait4(int(pid), nil, 0, nil)
	return parent, child, err == nil
}

// On a simulated machine both copies read the same counts and times, as after a
// snapshot, unless a case says otherwise. So nothing makes them diverge by luck.
func TestCopiesOfAProcessDiverge(t *testing.T) {
	if testing.Short() {
		t.Skip("an emulator's fork does not reset the state of getrandom")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const trials = 20
	// These are indexes into the result of oneOfEach. A batch has a key of its own, and a
	// tick's first counter is chosen before the count is read, except by a batch.
	isBatch := func(part int) bool { return part == 0 }
	hasCounter := func(part int) bool { return part == 3 || part == 9 || part == 12 }
	never := func(int) bool { return false }
	for name, c := range map[string]struct {
		afterFork func(m *machine, isChild bool)
		alike     func(part int) bool
	}{
		"at once": {func(m *machine, _ bool) { m.pass(time.Millisecond) }, func(part int) bool { return !isBatch(part) }},
		"at once, at different counts": {func(m *machine, isChild bool) {
			later := 1 + rand.N(100*time.Microsecond) // both draw it, so that their generators stay in step
			m.pass(time.Millisecond)
			if isChild {
				m.pass(later)
			}
		}, hasCounter},
		"once the writer has run":     {func(m *machine, _ bool) { m.advance(clock.Period) }, never},
		"once the anchor has expired": {func(m *machine, _ bool) { m.pass(clock.Validity) }, never},
	} {
		m := newMachine(t, 3)
		m.Set(time.Now().Truncate(time.Second).Add(time.Second + 500*time.Microsecond))
		t.Cleanup(initShared) // their words will be ahead of the real clock
		initShared()
		s := must(NewSource())
		var equal [24]int
		for compared, tries := 0, 0; compared < trials; tries++ {
			if tries == 10*trials {
				t.Fatalf("only %d children answered", compared)
			}
			for range 3 { // grows the stack, and gets an anchor
				oneOfEach(s)
				m.advance(clock.Period)
			}
			parent, child, ok := inTwoCopies(t, func(isChild bool) [24]uint64 {
				c.afterFork(m, isChild)
				return oneOfEach(s)
			})
			if !ok {
				continue
			}
			compared++
			for i := range parent {
				if parent[i] == child[i] {
					equal[i]++
				}
			}
		}
		// The smallest part has 10 bits.
		for i, n := range equal {
			if alike := n > 3; alike != c.alike(i) {
				t.Errorf("%s: part %d was equal in %d of %d pairs of copies", name, i, n, trials)
			}
		}
	}
}
