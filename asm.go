//go:build (amd64 || arm64) && !purego && !noasm && !race && gc

package atomicgen

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"
	"github.com/atomicgen/atomicgen/internal/clock"
)

const assembly = true

var cpu = detectCPU()

func detectCPU() cpuFeatures {
	f := cpuFeatures{invariant: counterIsInvariant(), aes: cpuid.CPU.AnyOf(cpuid.AESNI, cpuid.AESARM)}
	if runtime.GOARCH == "amd64" {
		f.counterName, f.vectorName = "RDTSC", "AVX2"
		f.vector = cpuid.CPU.Supports(cpuid.AVX2, cpuid.MOVBE)
	} else {
		f.counterName, f.vectorName = "CNTVCT_EL0", "NEON"
		f.vector = true // Go itself needs NEON
		f.lse = cpuid.CPU.Supports(cpuid.ATOMICS)
	}
	return f
}

// counterIsInvariant reports whether the counter's rate is constant, which
// package cpuid does not.
func counterIsInvariant() bool

// The compiler gives the assembly only the constants and field offsets that this
// package declares, so it declares the clock's again.
//
//nolint:unused // the linter cannot see the assembly
const microsFraction, countsFraction = clock.MicrosFraction, clock.CountsFraction

//nolint:unused // likewise
type line clock.Line

// claimNative is claimGeneric for an anchor that is on the CPU's counter.
//
//go:noescape
func claimNative(gen *Generator, start int64) (id ID, count uint64)

// fillVector is fillGeneric for n of at least minVectorFill.
//
//go:noescape
func fillVector(dst *ID, n int, first, step ID)

func readCounter() uint64

// backOff idles for some 100 ns after a lost CAS. Retrying at once would move
// the word's cache line between cores for every ID.
func backOff()

const (
	minVectorFill = 16
	// maxVectorFill keeps one call, which cannot be preempted, to microseconds.
	maxVectorFill = 8192
)

func fill(dst []ID, first, step ID) {
	for cpu.vector && len(dst) >= minVectorFill {
		n := min(len(dst), maxVectorFill)
		fillVector(&dst[0], n, first, step)
		dst, first = dst[n:], first+ID(n)*step
	}
	fillGeneric(dst, first, step)
}

// Each of these runs its AVX2 or NEON kernel, or jumps to its Generic version; see
// text_amd64.s and text_arm64.s.

//go:noescape
func putCrockford(b []byte, src *ULID)

//go:noescape
func parseULID(dst *ULID, s string) (err error)

//go:noescape
func putUUID(b []byte, src *UUID)

//go:noescape
func parseUUID(dst *UUID, s string) (err error)

// A vector is the contents of an AVX2 register, or of two NEON registers: two
// 16-byte halves. The kernels' constants are computed in Go, where each can show
// its formula.
type vector [32]byte

// drop, as a shuffle's index, gives a zero byte.
const drop = 0x80

func bytesOf(f func(i int) int) (v vector) {
	for i := range v {
		v[i] = byte(f(i))
	}
	return v
}

// The assembly uses these, which the linter cannot see. On arm64 only the tests call
// the encoders' portable versions.
var (
	_, _, _ = putCrockfordGeneric, parseULIDGeneric, &crockfordConstants
	_, _, _ = putUUIDGeneric, parseUUIDGeneric, &hexConstants
)
