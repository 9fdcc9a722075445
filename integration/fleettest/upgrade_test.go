package fleettest

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// buildRelease builds testdata/holder.go against an earlier release.
func buildRelease(t *testing.T, commit string) string {
	dir := t.TempDir()
	archive, source, program := filepath.Join(dir, "release.tar"), filepath.Join(dir, "cmd", "holder.go"), filepath.Join(dir, "holder.exe")
	if out, err := exec.Command(testenv.Tool(t, "git"), "-C", "../..", "archive", "--output", archive, commit).CombinedOutput(); err != nil {
		t.Skipf("needs the repository's history: %v: %s", err, out)
	}
	run(t, testenv.Tool(t, "tar"), "-C", dir, "-xf", archive)
	text, err := os.ReadFile("testdata/holder.go")
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(source, text, 0o600))
	run(t, "env", "GOWORK=off", "go", "build", "-C", dir, "-o", program, source)
	return program
}

type oldProcess struct {
	*exec.Cmd
	stdin  io.Closer
	issued atomic.Int64
}

func startOld(f *fleet, program, dir string) *oldProcess {
	p := &oldProcess{Cmd: exec.CommandContext(f.ctx, program, dir, spec)}
	stdout, err := p.StdoutPipe()
	testenv.Check(f.t, err)
	p.stdin, err = p.StdinPipe()
	testenv.Check(f.t, err)
	testenv.Check(f.t, p.Start())
	f.running.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); p.issued.Add(1) {
			f.note(atomicgen.ParseID(lines.Text()))
		}
		_ = p.Wait()
	})
	return p
}

func (p *oldProcess) awaitIDs(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if p.issued.Load() < 3*int64(layout.MaxSequence()) {
			return errors.New("the old release issues nothing")
		}
		return nil
	})
}

func TestSharesANamespaceWithEarlierReleases(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	t.Parallel()
	for _, commit := range []string{"f50c1db", "1e44862", "8ad17cb"} {
		program := buildRelease(t, commit)
		t.Run(commit+" first", func(t *testing.T) { testSharing(t, program, true) })
		t.Run(commit+" second", func(t *testing.T) { testSharing(t, program, false) })
	}
}

// One worker ID passes back and forth, in every way that a tenure can end.
func testSharing(t *testing.T, program string, oldFirst bool) {
	dir := t.TempDir()
	store := linkTo(open(t, "file://"+dir))
	f := newFleet(t, worker.DefaultNamespace, worker.WithWorker(0), worker.WithTTL(time.Second))
	if oldFirst {
		old := startOld(f, program, dir)
		old.awaitIDs(t)
		acquired := f.start(store, 1)
		testenv.Check(t, old.stdin.Close()) // it releases
		acquired()
	} else {
		f.start(store, 1)()
	}

	old := startOld(f, program, dir)
	store.cut.Store(true) // the new lease lapses
	old.awaitIDs(t)
	store.cut.Store(false)
	f.await(1, worker.EventLost)

	testenv.Check(t, old.Process.Kill())
	f.await(2, worker.EventAcquired)
	if rollbacks := f.eventsOf(worker.EventRollback); len(rollbacks) > 0 {
		t.Errorf("an intact store gave %+v", rollbacks)
	}

	// The old release reads what is written again after a wipe.
	namespaces, err := filepath.Glob(filepath.Join(dir, "default-*"))
	testenv.Check(t, err)
	testenv.Check(t, os.Rename(namespaces[0], filepath.Join(t.TempDir(), "lost")))
	f.await(1, worker.EventRollback)
	old = startOld(f, program, dir)
	testenv.Check(t, f.leases[0].Close())
	old.awaitIDs(t)

	f.stop()
	if len(f.duplicates) > 0 {
		t.Errorf("%d duplicates among %d IDs", len(f.duplicates), len(f.issued))
	}
}
