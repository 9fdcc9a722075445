package atomicgen

import "fmt"

// cpuFeatures are read once. All are zero in a build without assembly.
type cpuFeatures struct {
	invariant bool // the counter's rate is constant
	vector    bool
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
	// Vector names the instructions that fill batches and, on amd64, convert text.
	Vector string
}

// ActivePaths reports which clock and instructions this process uses now.
func ActivePaths() Paths {
	system.writer.mu.Lock()
	fault := system.writer.check.fault
	system.writer.mu.Unlock()

	p := Paths{Clock: "monotonic clock", Claim: "portable Go", Vector: "portable Go"}
	switch {
	case system.counter == nil:
		p.Reason = noCounter
	case fault != 0:
		p.Reason = fmt.Sprintf("the counter strayed %s from the monotonic clock, and is off until it has been sound for %s", fault, probation)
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
