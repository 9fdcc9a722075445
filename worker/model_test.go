package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestSpinModel(t *testing.T) {
	if testing.Short() {
		t.Skip("the model has no Go code to race")
	}
	spin, _ := testenv.Tool(t, "spin"), testenv.Tool(t, "gcc")
	const safe, duplicate = "errors: 0", "assertion violated"
	for args, want := range map[string]string{
		"lease.pml":                 safe,
		"-DNO_CEILING lease.pml":    duplicate,
		"-DRELEASE_FIRST lease.pml": duplicate,

		"rollback.pml":                 safe,
		"-DNO_QUARANTINE rollback.pml": duplicate,
		"-DNO_LAPSE_WAIT rollback.pml": duplicate,
		"-DNO_LAST_CHECK rollback.pml": duplicate,

		"-DNO_SIGN -DREACHABLE rollback.pml":            safe,
		"-DNO_SIGN -DREACHABLE -DNO_SHORT rollback.pml": duplicate,
		"-DNO_SIGN -DREACHABLE -DNO_YIELD rollback.pml": duplicate,
		"-DNO_SIGN rollback.pml":                        duplicate,
		"-DNO_SIGN -DLOSSY rollback.pml":                safe,
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(args)
			defines, model, dir := words[:len(words)-1], words[len(words)-1], t.TempDir()
			testenv.Check(t, os.WriteFile(filepath.Join(dir, model), must(os.ReadFile(model)), 0o600))
			optimise := map[string]string{safe: "-O1", duplicate: "-O0"}[want] // a short search is mostly compiling
			cmd := exec.Command(spin, slices.Concat(defines, []string{"-run", "-safety", optimise, "-m1000000", model})...)
			cmd.Dir = dir
			out, _ := cmd.CombinedOutput()
			report := string(out)
			if !strings.Contains(report, want) || strings.Contains(report, "too small") ||
				want == safe && strings.Contains(report, "Search not completed") {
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
