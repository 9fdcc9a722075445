//go:build amd64 && !purego && !noasm && !race

package worker

import (
	"os/exec"
	"regexp"
	"testing"
)

// A call between the lease and its generator would add a third to the cost of an ID.
func TestGeneratorIsInlinedIntoLease(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	out, err := exec.Command("go", "build", "-gcflags=-S", ".").CombinedOutput()
	body := regexp.MustCompile(`(?m)^\S+\(\*Lease\)\.Next STEXT.*\n(\t.*\n)+`).Find(out)
	if err != nil || !regexp.MustCompile(`CALL\t\S+atomicgen\.claim`).Match(body) {
		t.Errorf("Lease.Next does not call the generator's claim itself: %v\n%.2000s", err, body)
	}
}
