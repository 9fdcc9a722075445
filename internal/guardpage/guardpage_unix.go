//go:build unix

// Package guardpage gives tests memory that faults when it is overrun.
package guardpage

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Bytes returns at least n bytes between two unreadable pages, so that a
// vector load or store past either end faults.
func Bytes(t testing.TB, n int) []byte {
	page := os.Getpagesize()
	n = (n + page - 1) / page * page
	all, err := unix.Mmap(-1, 0, n+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) })
	inner := all[page : page+n : page+n]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return inner
}
