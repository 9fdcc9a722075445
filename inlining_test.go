//go:build amd64 && !purego && !noasm && !race

package atomicgen

import (
	"os/exec"
	"strings"
	"testing"
)

// The published speeds rest on these being inlined.
func TestInlining(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	out, err := exec.Command("go", "build", "-gcflags=-m", ".", "./counter", "./worker").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{
		"ParseKairos", "ParseULID", "ParseUUID", "Kairos.AppendText", "ULID.AppendText",
		"(*Generator).hasRoom", "(*Generator).increment", "(*Pool).Next", "(*Pool).hint",
		"(*Generator).Next", "(*Lease).Next", "(*Allocator).Next",
	} {
		if !strings.Contains(string(out), "can inline "+name+"\n") {
			t.Errorf("%s is no longer inlined", name)
		}
	}
	for _, name := range []string{"Generator", "Lease", "Allocator"} {
		if !strings.Contains(string(out), "inlining call to (*"+name+").Next.func1\n") {
			t.Errorf("the body of %s.Next is no longer inlined", name)
		}
	}
}
