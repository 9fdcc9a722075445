package worker

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

var plant = flag.Bool("plant", false, "run TestPlantedFaults, which compiles the package once for each fault")

// TestPlantedFaults takes each rule out of the source in turn. The test that exists
// to hold that rule must then fail.
func TestPlantedFaults(t *testing.T) {
	if !*plant {
		t.Skip("needs -plant")
	}
	const duplicate = "duplicate"
	for name, c := range map[string]struct{ file, old, faulty, test, failure string }{
		"rule 1, the floor": {
			"loop.go", "later(t.record.Floor, s.seal())", "s.seal()", "TestSimulation/intact", duplicate},
		"rule 2, the acknowledgement": {
			"loop.go", "err := s.update(ctx, t, Held,", "s.gen.RaiseCeiling(s.idTime().Add(s.ttl)); err := s.update(ctx, t, Held,", "TestSimulation/intact", duplicate},
		"rule 3, the seal": {
			"loop.go", "last := s.seal()", "last := s.idTime(); defer s.seal()", "TestSimulation/intact", duplicate},
		"rule 4, the check": {
			"loop.go", "if s.tenure.record.is(stored) {", "if true {", "TestSimulation/noSign", duplicate},
		"rule 4, yielding": {
			"loop.go", "s.seal() // before anything that could take time", "", "TestSimulation/failover", duplicate},
		"rule 4, yielding with no write": {
			"loop.go", "err != nil || s.tenure.supersedes(found)", "true", "TestHolderWhoseWritesAreSlow", duplicate},
		"rule 4, writing again": {
			"tenure.go", "!t.supersedes(found) || ", "true || ", "TestSimulation/noNewcomers", "lapsed"},
		"rule 5, the last check": {
			"loop.go", "!s.intactAt.Before(s.probation.until)", "!time.Now().Before(s.probation.until)", "TestProbationEndsWithACheck", duplicate},
		"the short probation": {
			"probation.go", "shortProbation+h.layout.Tick()", "0", "TestSimulation/noSign", duplicate},
		"the quarantine": {
			"loop.go", "s.probation.extendTo(s.quarantine)", "", "TestSimulation/failover", duplicate},
		"the quarantine's length": {
			"timing.go", "DefaultTTL + maxSkew + ", "DefaultTTL + maxSkew*3/4 + ", "TestLapsedHolderCannotWaitLess", duplicate},
		"a new history": {
			"quarantine.go", `case h.server.History != "" &&`, "case false &&", "TestSimulation/failover", duplicate},
		"a rollback that a holder finds": {
			"loop.go", "s.intactBeforeRollback = s.intactAt", "", "TestHolderThatIsCutOffInALossThatAnotherFinds", duplicate},
		"WithLossyStore": {
			"probation.go", "case h.lossy:", "case false:", "TestSimulation/lossy", duplicate},
		"the wait after a lapse": {
			"loop.go", "s.probation = s.probationAfterLapse(s.probation, oldCeiling)", "s.raiseCeiling()", "TestLapsedHolderWaitsOutAForgottenSuccessor", duplicate},
		"a new claim after a lapse": {
			"tenure.go", " || h.mayHaveLapsed(t.record.Ceiling)", "", "TestLapsedHolderDoesNotWriteAgain", "events are"},
		"the watch's length": {
			"fastclock.go", "maxRenewEvery * 5 / 4", "maxRenewEvery * 9 / 10", "TestFastClockUnseatsNobody", "events are"},
		"the draw": {
			"choose.go", "return maybeInUse", "return free", "TestHoldersThatGoOnWithAnOldPrimary", "shares worker"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := string(must(os.ReadFile(c.file)))
			if strings.Count(source, c.old) != 1 {
				t.Fatalf("%s does not have %q exactly once", c.file, c.old)
			}
			dir := t.TempDir()
			faulty, overlay := filepath.Join(dir, c.file), filepath.Join(dir, "overlay.json")
			replacements := map[string]map[string]string{"Replace": {must(filepath.Abs(c.file)): faulty}}
			testenv.Check(t, os.WriteFile(faulty, []byte(strings.Replace(source, c.old, c.faulty, 1)), 0o600))
			testenv.Check(t, os.WriteFile(overlay, must(json.Marshal(replacements)), 0o600))

			out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", c.test, ".", "-schedules", "2000").CombinedOutput()
			if err == nil || !strings.Contains(string(out), "--- FAIL") || !strings.Contains(string(out), c.failure) {
				t.Fatalf("%s did not fail with %q:\n%s", c.test, c.failure, out)
			}
			t.Logf("%.400s", out)
		})
	}
}
