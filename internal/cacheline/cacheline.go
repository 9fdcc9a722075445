// Package cacheline places a global variable at the start of a cache line.
//
// The linker aligns a large global to 32 bytes, which is half a line, and Go has no way
// to ask for more. A pointer to an aligned object on the heap would cost a load, and
// from cold caches that is about 100 ns. So a package declares a pair of the variable,
// half a line out of step with each other, and uses whichever is aligned.
package cacheline

import "unsafe"

// Size is the size of a cache line, in bytes.
const Size = 64

// Pick returns the element of a global pair that starts a cache line. The size of T
// must be half a line more than a whole number of lines.
func Pick[T any](pair *[2]T) *T {
	// This is &pair[misalignment/halfLine], in fewer instructions at each use.
	const halfLine = Size / 2
	misalignment := uintptr(unsafe.Pointer(pair)) & halfLine
	return (*T)(unsafe.Pointer(uintptr(unsafe.Pointer(pair)) + misalignment*(unsafe.Sizeof(pair[0])/halfLine)))
}
