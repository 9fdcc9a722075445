//go:build (amd64 || arm64) && !purego && !noasm && !race && gc

package atomicgen

const assembly = true

// claim is claimGeneric on the CPU's counter. Unless gen.native is set, it
// returns missed without reading the counter. Outside the window, on amd64, it
// goes on to do what Generator.turn does, but leaves an anchor with a lead to Go.
//
//go:noescape
func claim(gen *Generator) (id ID, count uint64)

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
