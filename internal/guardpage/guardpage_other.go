//go:build !unix

package guardpage

import "testing"

// Bytes returns n bytes, with no guard pages on this system.
func Bytes(_ testing.TB, n int) []byte { return make([]byte, n) }
