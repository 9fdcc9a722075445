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
	out, err := exec.Command("go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{
		"ParseKairos", "ParseULID", "ParseUUID", "Kairos.AppendText", "ULID.AppendText",
		"(*Generator).hasRoom", "(*Generator).increment", "(*Pool).Next", "(*Pool).hint",
	} {
		if !strings.Contains(string(out), "can inline "+name+"\n") {
			t.Errorf("%s is no longer inlined", name)
		}
	}
}
