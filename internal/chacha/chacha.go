// Package chacha draws from the runtime's ChaCha8 generator.
package chacha

import _ "unsafe" // for go:linkname

// Uint64 is math/rand/v2's Uint64, less a call through an interface that costs
// a third of its time, and far more from cold caches. The runtime exports it
// for linking, and asks that its signature never change.
//
//go:linkname Uint64 runtime.rand
func Uint64() uint64
