// Package testenv starts real servers for tests, on loopback and in temporary
// directories, and stops them when the test ends.
//
// It imports no driver. Every module's tests use it, so whatever it imported
// would be in the module graph of every importer.
package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Tool returns the path of a program. If it is missing the test is skipped, or
// under `make test` fails.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("ATOMICGEN_REQUIRE_TOOLS") != "" {
		t.Fatalf("needs %s: %v", name, err)
	}
	t.Skipf("needs %s, which `make test` provides", name)
	return ""
}

// A Server is a process that a test can kill and start again on the same
// address and data.
type Server struct {
	// Addr is its host:port.
	Addr string
	// Dir holds its data and its log.
	Dir string

	t       testing.TB
	command []string
	ready   func() error
	stop    os.Signal // ends it at once, with no chance to save
	cmd     *exec.Cmd
	exited  chan struct{}
}

// newServer prepares a directory that is readable after dropping root's
// rights, which one from t.TempDir is not.
func newServer(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "atomicgen-")
	Check(t, err)
	s := &Server{Addr: FreeAddr(t), Dir: dir, t: t, stop: os.Kill}
	s.ready = func() error {
		conn, err := net.DialTimeout("tcp", s.Addr, time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	t.Cleanup(func() {
		s.Kill()
		_ = os.RemoveAll(dir)
	})
	Check(t, disown(dir))
	return s
}

// exchange sends a request, and returns the start of the answer.
func exchange(network, addr string, request []byte, timeout time.Duration) ([]byte, error) {
	conn, err := net.DialTimeout(network, addr, timeout)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	answer := make([]byte, 512)
	n, err := conn.Read(answer)
	return answer[:n], err
}

// Port returns the port of Addr.
func (s *Server) Port() string {
	_, port, _ := net.SplitHostPort(s.Addr)
	return port
}

func (s *Server) path(name string) string { return filepath.Join(s.Dir, name) }

// WriteFile writes a file of the server's own under Dir, and returns its path.
func (s *Server) WriteFile(name, content string) string {
	s.t.Helper()
	Check(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
	Check(s.t, disown(s.path(name)))
	return s.path(name)
}

// runTool runs a command to its end as the server's user, and fails the test if it fails.
func (s *Server) runTool(command ...string) {
	s.t.Helper()
	if out, err := unprivileged(s.Dir, command...).CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

// launch starts the process without waiting for it to be ready.
func (s *Server) launch() {
	s.t.Helper()
	log, err := os.OpenFile(s.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	Check(s.t, err)
	defer log.Close()
	cmd, exited := unprivileged(s.Dir, s.command...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	Check(s.t, cmd.Start())
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// Start starts the server, if it is not running, and waits until it answers.
func (s *Server) Start() {
	s.t.Helper()
	if s.cmd == nil {
		s.launch()
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		err := s.ready()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(s.path("log"))
			s.t.Fatalf("%s did not start: %v\n%s", s.command[0], err, log[max(len(log)-4000, 0):])
		}
		select {
		case <-s.exited: // the process before it may still hold the port or a lock
			time.Sleep(200 * time.Millisecond)
			s.launch()
		default:
		}
	}
}

// Kill ends the server as a crash would, and waits until it has gone.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(s.stop)
		<-s.exited
		s.cmd = nil
	}
}

// Freeze stops the server's process until thaw is called or the test ends.
func (s *Server) Freeze() (thaw func()) {
	s.t.Helper()
	pid := strconv.Itoa(s.cmd.Process.Pid)
	// Package syscall has these signals only on Unix, and a shell has kill built in.
	signal := func(name string) error { return exec.Command(Tool(s.t, "sh"), "-c", "kill -"+name+" "+pid).Run() }
	Check(s.t, signal("STOP"))
	thaw = sync.OnceFunc(func() { Check(s.t, signal("CONT")) })
	s.t.Cleanup(thaw)
	return thaw
}

// Backup copies the server's files, and returns a function that goes back to
// the copy. Each kills the server and starts it again.
func (s *Server) Backup() (restore func()) {
	s.t.Helper()
	backup := filepath.Join(s.t.TempDir(), "backup")
	s.Kill()
	copyDir(s.t, s.Dir, backup)
	s.Start()
	return func() {
		s.t.Helper()
		s.Kill()
		Check(s.t, os.RemoveAll(s.Dir))
		copyDir(s.t, backup, s.Dir)
		s.Start()
	}
}

// copyDir keeps owners and modes, which PostgreSQL checks and os.CopyFS drops.
func copyDir(t testing.TB, from, to string) {
	t.Helper()
	if out, err := exec.Command(Tool(t, "cp"), "-a", from, to).CombinedOutput(); err != nil {
		t.Fatalf("cp: %v\n%s", err, out)
	}
}

// Check fails the test at once on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until condition returns nil, and fails the test if that
// takes a minute. The limit is generous because it only catches hangs.
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after a minute: %v", err)
		}
	}
}

// Together runs subtests all at once, however few may run in parallel. It suits
// those that mostly sleep.
func Together(t *testing.T, subtests map[string]func(*testing.T)) {
	var wg sync.WaitGroup
	for name, subtest := range subtests {
		wg.Go(func() { t.Run(name, subtest) })
	}
	wg.Wait()
}
