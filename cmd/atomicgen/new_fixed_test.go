//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/worker"
)

// A running command blocks once nobody reads its output, and so keeps its worker ID.
type running struct {
	*exec.Cmd
	stdout, stderr *bufio.Reader
}

func start(t *testing.T, cmd *exec.Cmd, state string) running {
	t.Helper()
	cmd.Env = append(cmd.Env, state)
	stdout, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	stderr, err := cmd.StderrPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	return running{cmd, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

// after has a shell run some setup and then become the command.
func after(setup string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", setup + ` && exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func (r running) awaitOutput(t *testing.T) {
	t.Helper()
	_, err := r.stdout.Peek(1)
	testenv.Check(t, err)
}

// end returns what is left to read.
func (r running) end() result {
	stdout, _ := io.ReadAll(r.stdout)
	stderr, _ := io.ReadAll(r.stderr)
	_ = r.Wait()
	return result{string(stdout), string(stderr), r.ProcessState.ExitCode()}
}

func TestSecondRunOfAFixedWorkerWaits(t *testing.T) {
	t.Parallel()
	state := "XDG_STATE_HOME=" + t.TempDir()
	first := start(t, command(t, "new", "--worker", "1", "-n", "200000"), state)
	first.awaitOutput(t)
	if other := with(t, state, "new --worker 2"); other.code != 0 || other.stderr != "" {
		t.Errorf("another worker gave %+v", other)
	}
	second := start(t, command(t, "new", "--worker", "1", "-n", "1000"), state)
	if said, _ := second.stderr.ReadString('\n'); !strings.Contains(said, "waiting for worker 1") {
		t.Errorf("the second run said %q", said)
	}
	wantRising(t, first.end().stdout+second.end().stdout, 201_000)
}

func TestFixedWorkerWithEveryLayout(t *testing.T) {
	t.Parallel()
	state := "XDG_STATE_HOME=" + t.TempDir()
	layouts := []string{"time=55,worker=2,seq=2,tick=1us,epoch=0", "time=42,worker=20,seq=1,tick=300ms,epoch=0"}
	for _, l := range atomicgen.Presets() {
		layouts = append(layouts, l.String())
	}
	for _, layout := range layouts {
		got := with(t, state, "new --worker 0 -n 3 --layout "+layout)
		if got.code != 0 || got.stderr != "" {
			t.Errorf("%s: %+v", layout, got)
		}
		wantRising(t, got.stdout, 3)
	}
}

func TestFixedWorkerNeverRunsUnleased(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil func(dir string) error
		says  string
	}{
		"no directory": {func(dir string) error { return os.WriteFile(dir, nil, 0o600) }, "--store file:///DIR"},
		"no namespace": {func(dir string) error {
			with(t, "XDG_STATE_HOME="+filepath.Dir(dir), "new")
			namespaces, err := filepath.Glob(filepath.Join(dir, "*snowflake*"))
			for _, path := range namespaces {
				err = errors.Join(err, os.RemoveAll(path), os.WriteFile(path, nil, 0o600))
			}
			return err
		}, "--store file:///DIR"},
		"reserved": {func(dir string) error {
			store, err := filestore.Open(dir)
			if err == nil {
				_, err = worker.Reserve(t.Context(), store, atomicgen.Snowflake, worker.WithNamespace("snowflake"), worker.WithWorker(1), worker.WithTrustedStore())
			}
			return err
		}, "reserved"},
	} {
		dir := t.TempDir()
		testenv.Check(t, c.spoil(filepath.Join(dir, "atomicgen")))
		if got := with(t, "XDG_STATE_HOME="+dir, "new --worker 1 -n 5"); got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, c.says) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestHangupReleasesTheLease(t *testing.T) {
	t.Parallel()
	state := "XDG_STATE_HOME=" + t.TempDir()
	// Under nohup a child would inherit the ignored signal. One that is caught here
	// is back at its default there.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	run := start(t, command(t, "new", "-n", "10000000"), state)
	signal.Stop(hangups)
	run.awaitOutput(t)
	testenv.Check(t, run.Process.Signal(syscall.SIGHUP))
	if code, workers := run.end().code, with(t, state, "workers").stdout; code != 130 || !strings.Contains(workers, " released ") {
		t.Errorf("exit %d, and the workers are:\n%s", code, workers)
	}
}

func TestHangupIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	run := start(t, after(`trap "" HUP`, command(t, "new", "-n", "100000")), "XDG_STATE_HOME="+t.TempDir())
	run.awaitOutput(t)
	testenv.Check(t, run.Process.Signal(syscall.SIGHUP))
	wantRising(t, run.end().stdout, 100_000)
}

// The test of a hangup must hold when the tests themselves are run under nohup.
func TestHangupTestUnderNohup(t *testing.T) {
	t.Parallel()
	cmd := after(`trap "" HUP`, command(t, "-test.run=^TestHangupReleasesTheLease$", "-test.v"))
	cmd.Env = append(cmd.Env, "ATOMICGEN_RUN_MAIN=")
	if got := finish(t, cmd); got.code != 0 || !strings.Contains(got.stdout, "--- PASS") {
		t.Errorf("got %+v", got)
	}
}
