package testenv

import (
	"os"
	"slices"
	"strings"
)

// Snapshot saves a cluster of one member with etcdctl, and returns a function
// that replaces the member's data with the snapshot.
func (e *Etcd) Snapshot() (restore func()) {
	e.t.Helper()
	s := e.Members[0]
	etcdctl := func(args ...string) {
		e.t.Helper()
		out, err := unprivileged(s.Dir, slices.Concat([]string{Tool(e.t, "etcdctl")}, args)...).CombinedOutput()
		if err != nil {
			e.t.Fatalf("etcdctl %v: %v\n%s", args, err, out)
		}
	}
	etcdctl("--endpoints="+s.Addr, "--command-timeout=1m", "snapshot", "save", s.path("snapshot"))
	return func() {
		e.t.Helper()
		s.Kill()
		Check(e.t, os.RemoveAll(s.path("data")))
		args := []string{"snapshot", "restore", s.path("snapshot")}
		for _, arg := range s.command {
			if name, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--name", "--data-dir", "--initial-cluster", "--initial-advertise-peer-urls"}, name) {
				args = append(args, arg)
			}
		}
		etcdctl(args...)
		s.Start()
	}
}
