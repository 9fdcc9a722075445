package atomicgen

import (
	"fmt"
	"runtime"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/inline"
)

// A Clock replaces the system's, for tests and simulations. A generator reads
// it on every call and while waiting, from any goroutine.
type Clock interface {
	// Wall returns the time of day, which may step either way.
	Wall() time.Time
	// Monotonic returns the time since any fixed start. It never goes back,
	// but may stand still during suspend.
	Monotonic() time.Duration
}

// system is the process's clock. It is a variable and not a pointer, because
// from cold caches each pointer that a call follows costs about 100 ns.
var system clock.Process

func init() {
	system.Init(realHardware(system.Renew))
	initShared()
}

// realHardware has a timer that calls renew. It must not be made in a synctest
// bubble, which would own the timer.
func realHardware(renew func()) clock.Hardware {
	timer := time.AfterFunc(time.Hour, renew)
	timer.Stop()
	h := clock.Hardware{
		Source:     clock.Real{},
		Nanotime:   clock.Nanotime,
		Resolution: time.Microsecond,
		Schedule:   func(delay time.Duration) { timer.Reset(delay) },
	}
	if runtime.GOOS == "windows" {
		h.Resolution = time.Second / 64
	}
	if noCounter == "" {
		h.Counter, h.Native = readCounter, true
	}
	return h
}

// readCount is system.Count, but calls the CPU's counter directly when it can.
func readCount(line *clock.Line) uint64 {
	return inline.InnerValue(line, func(line *clock.Line) uint64 {
		if line.Native() {
			return readCounter()
		}
		return system.Count()
	})
}

// cpuFeatures are read once. All are zero in a build without assembly.
type cpuFeatures struct {
	invariant bool // the counter's rate is constant
	vector    bool
	aes       bool
	lse       bool // arm64 has a CAS instruction

	counterName, vectorName string
}

// noCounter is why this process never uses the CPU's counter, or "" if it may.
var noCounter = whyNoCounter(cpu, kernelRejectsCounter())

func whyNoCounter(f cpuFeatures, rejected bool) string {
	switch {
	case f.counterName == "":
		return "this build has no assembly (another CPU, -race, or the purego or noasm tag)"
	case !f.invariant:
		return "the CPU does not report an invariant counter"
	case rejected:
		return "the kernel has rejected the TSC"
	}
	return ""
}

// Paths describes the code that this process runs. Its texts are for people,
// and may change.
type Paths struct {
	// Counter is true if the CPU's counter stands in for the monotonic clock.
	// It is checked while IDs are being taken, and is off while it misbehaves.
	Counter bool
	// Clock names the source of time, and Reason says why it was chosen.
	Clock, Reason string
	// Claim names the code that claims an ID.
	Claim string
	// Vector names the instructions that fill batches and convert text. On arm64,
	// Base58 is portable Go.
	Vector string
}

// ActivePaths reports which clock and instructions this process uses now.
func ActivePaths() Paths {
	p := Paths{Clock: "monotonic clock", Claim: "portable Go", Vector: "portable Go"}
	switch fault := system.CounterFault(); {
	case noCounter != "":
		p.Reason = noCounter
	case fault != 0:
		p.Reason = fmt.Sprintf("the counter strayed %s from the monotonic clock, and is off until it has been sound for %s", fault, clock.Probation)
	default:
		p.Counter, p.Clock, p.Claim = true, cpu.counterName, "assembly"
		p.Reason = "the counter is invariant, and has not strayed from the monotonic clock"
		if cpu.lse {
			p.Claim = "assembly with LSE atomics"
		}
	}
	if cpu.vector {
		p.Vector = cpu.vectorName
	}
	return p
}
