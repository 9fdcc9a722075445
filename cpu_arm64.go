//go:build !purego && !noasm && !race && gc

package atomicgen

import "github.com/klauspost/cpuid/v2"

var cpu = cpuFeatures{
	counterName: "CNTVCT_EL0", clocksource: "arch_sys_counter", vectorName: "NEON",
	invariant: true, // the architecture requires a constant rate
	vector:    cpuid.CPU.Supports(cpuid.ASIMD),
	lse:       cpuid.CPU.Supports(cpuid.ATOMICS),
}
