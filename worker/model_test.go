package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestSpinModel(t *testing.T) {
	if testing.Short() {
		t.Skip("the model has no Go code to race")
	}
	spin, _ := testenv.Tool(t, "spin"), testenv.Tool(t, "gcc")
	model := must(os.ReadFile("lease.pml"))
	for define, want := range map[string]string{
		"CORRECT": "errors: 0", "NO_CEILING": "assertion violated", "RELEASE_FIRST": "assertion violated",
	} {
		t.Run(define, func(t *testing.T) {
			dir := t.TempDir()
			testenv.Check(t, os.WriteFile(filepath.Join(dir, "lease.pml"), model, 0o600))
			cmd := exec.Command(spin, "-D"+define, "-run", "-safety", "-O1", "-m1000000", "lease.pml")
			cmd.Dir = dir
			out, _ := cmd.CombinedOutput()
			report := string(out)
			if !strings.Contains(report, want) || strings.Contains(report, "too small") ||
				define == "CORRECT" && strings.Contains(report, "Search not completed") {
				t.Fatalf("want %q in:\n%s", want, report)
			}
			for line := range strings.Lines(report) {
				if strings.Contains(line, "states, stored") {
					t.Log(strings.TrimSpace(line))
				}
			}
		})
	}
}
