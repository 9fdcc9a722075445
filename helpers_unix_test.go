//go:build unix

package atomicgen

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// guarded returns at least n bytes between two unreadable pages, so that a
// vector load or store past either end faults.
func guarded(t testing.TB, n int) []byte {
	page := os.Getpagesize()
	n = (n + page - 1) / page * page
	all := must(unix.Mmap(-1, 0, n+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE))
	t.Cleanup(func() { _ = unix.Munmap(all) })
	inner := all[page : page+n : page+n]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return inner
}
