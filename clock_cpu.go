package atomicgen

import "fmt"

// cpuFeatures are read once. All are zero in a build without assembly.
type cpuFeatures struct {
	invariant bool // the counter's rate is constant
	vector    bool
	lse       bool // arm64 has a CAS instruction

	counterName, vectorName string
	clocksource             string // the kernel's name for the counter
}

var useCounter, counterReason = chooseCounter(cpu, kernelClocksource())

// chooseCounter defers to the kernel, which tests the counter across cores and
// over time in ways that a process cannot.
func chooseCounter(f cpuFeatures, clocksource string) (use bool, reason string) {
	switch {
	case f.counterName == "":
		return false, "this build has no assembly (another CPU, -race, or the purego or noasm tag)"
	case !f.invariant:
		return false, "the CPU does not report an invariant counter"
	case clocksource == "":
		return false, "the kernel's clocksource is unknown"
	case clocksource != f.clocksource:
		return false, fmt.Sprintf("the kernel's clocksource is %s, not %s", clocksource, f.clocksource)
	}
	return true, "the counter is invariant and the kernel's clocksource is " + clocksource
}

// Paths describes the code that this process runs. Its texts are for people,
// and may change.
type Paths struct {
	// Counter is true if the CPU's counter stands in for the monotonic clock.
	Counter bool
	// Clock names the source of time, and Reason says why it was chosen.
	Clock, Reason string
	// Claim names the code that claims an ID.
	Claim string
	// Vector names the instructions that fill batches and, on amd64, convert text.
	Vector string
}

// ActivePaths reports which clock and instructions this process uses.
func ActivePaths() Paths {
	p := Paths{Counter: useCounter, Clock: "monotonic clock", Reason: counterReason, Claim: "portable Go", Vector: "portable Go"}
	if useCounter {
		p.Clock, p.Claim = cpu.counterName, "assembly"
		if cpu.lse {
			p.Claim = "assembly with LSE atomics"
		}
	}
	if cpu.vector {
		p.Vector = cpu.vectorName
	}
	return p
}
