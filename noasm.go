//go:build !(amd64 || arm64) || purego || noasm || race || !gc

package atomicgen

import (
	"github.com/atomicgen/atomicgen/internal/clock"
)

// The race detector cannot see into assembly, so it gets the portable code.
const assembly = false

var cpu cpuFeatures

func claimNative(g *Generator, start int64) (ID, uint64) { return claimGeneric(g, start) }

func fill(dst []ID, first, step ID) { fillGeneric(dst, first, step) }

func readCounter() uint64 { return clock.Nanotime() }

// backOff idles for about as long as the assembly does: a clock reading is the
// portable way to pass time without touching shared memory.
func backOff() {
	for range 4 {
		readCounter()
	}
}

func putCrockford(b []byte, src *ULID) { putCrockfordGeneric(b, src) }

func parseULID(dst *ULID, s string) error { return parseULIDGeneric(dst, s) }

func putUUID(b []byte, src *UUID) { putUUIDGeneric(b, src) }

func parseUUID(dst *UUID, s string) error { return parseUUIDGeneric(dst, s) }
