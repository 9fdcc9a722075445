package filestore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

const childVariable = "FILESTORE_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	go func() { // never outlive the test
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	s, err := Open(os.Args[1])
	if err == nil && os.Getenv(childVariable) == "count" {
		err = count(s)
	} else if err == nil {
		err = stall(s, os.Getenv(childVariable))
	}
	fmt.Fprintln(os.Stderr, "child:", err)
	os.Exit(1)
}

// counted is long, so that a torn write shows.
func counted(n, pid int) []byte { return fmt.Appendf(nil, "%d %d %4000s", n, pid, "end") }

func parseCounted(value []byte) (n int, err error) {
	var pid int
	if _, err := fmt.Sscan(string(value), &n, &pid); err != nil || !bytes.Equal(value, counted(n, pid)) {
		return 0, fmt.Errorf("torn value of %d bytes: %.20q", len(value), value)
	}
	return n, nil
}

// count raises a key for ever, and prints each number that it wins.
func count(s *Store) (err error) {
	var seen []byte
	for n := 0; err == nil; n, err = parseCounted(seen) {
		next := counted(n+1, os.Getpid())
		if seen, err = s.Swap(context.Background(), "n", "k", seen, next); err != nil {
			break
		}
		if bytes.Equal(seen, next) {
			fmt.Println(n + 1)
		}
	}
	return err
}

// stall begins a swap, and stops for good at the sync of the named file.
func stall(s *Store, name string) error {
	s.sync = func(f *os.File) error {
		if f.Name() == filepath.Join(s.namespaceDir("n"), name) {
			fmt.Println("stalled")
			time.Sleep(time.Hour)
		}
		return nil
	}
	_, err := s.Swap(context.Background(), "n", "k", []byte("old"), []byte("the child's"))
	return err
}

type child struct {
	cmd   *exec.Cmd
	lines *bufio.Reader
}

func startChild(t *testing.T, dir, role string) child {
	t.Helper()
	self, err := os.Executable()
	testenv.Check(t, err)
	cmd := exec.Command(self, dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+role), os.Stderr
	_, err = cmd.StdinPipe()
	testenv.Check(t, err)
	out, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return child{cmd, bufio.NewReader(out)}
}

// await returns once the child has printed something.
func (c child) await(t *testing.T) {
	t.Helper()
	_, err := c.lines.Peek(1)
	testenv.Check(t, err)
}

// kill is kill -9. It returns what the child had printed.
func (c child) kill(t *testing.T) []string {
	t.Helper()
	testenv.Check(t, c.cmd.Process.Kill())
	out, err := io.ReadAll(c.lines)
	testenv.Check(t, err)
	return strings.Fields(string(out))
}

func TestKillInMidWrite(t *testing.T) {
	for at, want := range map[string]string{"temp.k": "old", ".": "the child's"} {
		s := open(t, t.TempDir())
		mustSwap(t, s, "k", "", "old", "old")
		c := startChild(t, s.dir, at)
		c.await(t)
		c.kill(t)
		if got, err := s.List(t.Context(), "n"); err != nil || len(got) != 1 || string(got["k"]) != want {
			t.Fatalf("after a kill at the sync of %q, List = %q, %v; want %q", at, got, err, want)
		}
		mustSwap(t, s, "k", want, "x", "x")
		mustSwap(t, s, "k", "", "y", "x") // nothing of the longer leftover remains
	}
}

func TestStalledProcessBlocksOneKey(t *testing.T) {
	s := open(t, t.TempDir())
	mustSwap(t, s, "k", "", "old", "old")
	startChild(t, s.dir, "temp.k").await(t)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if got, err := s.Swap(ctx, "n", "k", []byte("old"), []byte("new")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Swap of the locked key = %q, %v", got, err)
	}
	mustSwap(t, s, "k", "", "loser", "old")
	mustSwap(t, s, "other", "", "v", "v")
	if got, err := s.List(t.Context(), "n"); err != nil || len(got) != 2 || string(got["k"]) != "old" {
		t.Errorf("List = %q, %v", got, err)
	}
}

// Processes race to count while they are killed at arbitrary points.
func TestProcessesWinEachValueOnce(t *testing.T) {
	s := open(t, t.TempDir())
	mustSwap(t, s, "k", "", string(counted(0, 0)), string(counted(0, 0)))
	stored := func() int {
		values, err := s.List(t.Context(), "n")
		testenv.Check(t, err)
		n, err := parseCounted(values["k"])
		testenv.Check(t, err)
		return n
	}
	won := map[int]bool{}
	for range 6 {
		var children []child
		for range 4 {
			children = append(children, startChild(t, s.dir, "count"))
		}
		for _, c := range children {
			goal := stored() + 8
			testenv.Eventually(t, func() error {
				if n := stored(); n < goal {
					return fmt.Errorf("at %d of %d", n, goal)
				}
				return nil
			})
			for _, line := range c.kill(t) {
				n, err := strconv.Atoi(line)
				if err != nil || won[n] || n > stored() {
					t.Fatalf("%s was won twice, or lost: %v", line, err)
				}
				won[n] = true
			}
		}
	}
	if len(won) == 0 {
		t.Error("no child won anything")
	}
}
