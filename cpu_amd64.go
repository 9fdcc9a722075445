//go:build !purego && !noasm && !race && gc

package atomicgen

import "github.com/klauspost/cpuid/v2"

var cpu = cpuFeatures{
	counterName: "RDTSC", clocksource: "tsc", vectorName: "AVX2",
	// Package cpuid does not report the invariant TSC: bit 8 of this leaf.
	invariant: extendedLeafEDX(0x80000007)&(1<<8) != 0,
	vector:    cpuid.CPU.Supports(cpuid.AVX2),
}

// extendedLeafEDX returns EDX of an extended CPUID leaf, or 0 if there is none.
func extendedLeafEDX(leaf uint32) uint32
