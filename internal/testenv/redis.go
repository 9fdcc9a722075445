package testenv

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"testing"
)

// Redis is a Redis server. Kill is kill -9.
type Redis struct{ *Server }

// URL returns the URL of its plain port, with the password of --requirepass.
func (r Redis) URL() string {
	u := url.URL{Scheme: "redis", Host: r.Addr}
	for i, arg := range r.command[:len(r.command)-1] {
		if arg == "--requirepass" {
			u.User = url.UserPassword("", r.command[i+1])
		}
	}
	return u.String()
}

// loaded asks the log, because PING may need a password or a certificate, and
// the port opens before the data is loaded.
func (r Redis) loaded() error {
	log, err := os.ReadFile(r.path("log"))
	if err != nil {
		return err
	}
	ready := regexp.MustCompile(fmt.Sprintf(`(?m)^%d:.*Ready to accept connections`, r.cmd.Process.Pid))
	if !ready.Match(log) {
		return errors.New("its log does not say that it is ready")
	}
	return nil
}

// Restart kills the server and starts it on the same data with more arguments.
func (r Redis) Restart(args ...string) {
	r.t.Helper()
	r.Kill()
	r.command = append(r.command, args...)
	r.Start()
}

// StartRedis starts a server that syncs every write. Arguments such as
// "--appendonly", "no" override that. They must leave the log alone.
func StartRedis(t testing.TB, args ...string) Redis {
	t.Helper()
	tool := Tool(t, "redis-server")
	r := Redis{newServer(t)}
	r.command = append([]string{tool, "--bind", "127.0.0.1", "--port", r.Port(), "--dir", r.Dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always"}, args...)
	r.ready = r.loaded
	r.Start()
	return r
}

// StartSentinel starts a Sentinel that watches a master under the name "master". It
// needs no other Sentinel's vote, and starts no failover within a test unless asked.
func StartSentinel(t testing.TB, master Redis) *Server {
	t.Helper()
	tool := Tool(t, "redis-server")
	s := newServer(t)
	config := fmt.Sprintf("bind 127.0.0.1\nport %s\nsentinel monitor master 127.0.0.1 %s 1\n"+
		"sentinel down-after-milliseconds master 600000\n", s.Port(), master.Port())
	s.command = []string{tool, s.WriteFile("sentinel.conf", config), "--sentinel"}
	s.Start()
	return s
}
