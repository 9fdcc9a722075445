package testenv

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// Etcd is an etcd cluster. A member's Start waits for a leader, so after
// killing a majority use the cluster's Start.
type Etcd struct {
	Members []*Server

	t      testing.TB
	scheme string
	client *http.Client
}

// StartEtcd starts a new cluster. Every member gets the flags.
func StartEtcd(t testing.TB, members int, flags ...string) *Etcd {
	t.Helper()
	return startEtcd(t, members, nil, flags)
}

// StartEtcdTLS starts one member that requires TLS and a client certificate.
func StartEtcdTLS(t testing.TB, certs CertFiles) *Etcd {
	t.Helper()
	ca, err := os.ReadFile(certs.CA)
	Check(t, err)
	pair, err := tls.LoadX509KeyPair(certs.ClientCert, certs.ClientKey)
	Check(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	config.RootCAs.AppendCertsFromPEM(ca)
	return startEtcd(t, 1, config, []string{
		"--client-cert-auth", "--trusted-ca-file=" + certs.CA, "--cert-file=" + certs.ServerCert, "--key-file=" + certs.ServerKey,
	})
}

func startEtcd(t testing.TB, members int, config *tls.Config, flags []string) *Etcd {
	t.Helper()
	etcd := Tool(t, "etcd")
	e := &Etcd{t: t, scheme: "http://", client: &http.Client{
		Timeout:   5 * time.Second,
		Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
	}}
	if config != nil {
		e.scheme = "https://"
	}
	var peers, cluster []string
	for i := range members {
		peers = append(peers, "http://"+FreeAddr(t))
		cluster = append(cluster, fmt.Sprintf("m%d=%s", i, peers[i]))
	}
	for i, peer := range peers {
		s := newServer(t)
		s.command = append([]string{
			etcd, fmt.Sprintf("--name=m%d", i), "--data-dir=" + s.path("data"),
			"--listen-client-urls=" + e.scheme + s.Addr, "--advertise-client-urls=" + e.scheme + s.Addr,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
			"--initial-cluster=" + strings.Join(cluster, ","),
		}, flags...)
		s.ready = func() error { return e.expect(s, "/health", `"health":"true"`) }
		e.Members = append(e.Members, s)
	}
	e.Start()
	return e
}

// Start starts every member that is not running, and waits until all answer.
func (e *Etcd) Start() {
	e.t.Helper()
	for _, s := range e.Members {
		if s.cmd == nil {
			s.launch()
		}
	}
	for _, s := range e.Members {
		s.Start()
	}
}

// Endpoints returns each member's host:port.
func (e *Etcd) Endpoints() []string {
	var addrs []string
	for _, s := range e.Members {
		addrs = append(addrs, s.Addr)
	}
	return addrs
}

// URL returns the store URL of a cluster without TLS.
func (e *Etcd) URL() string { return "etcd://" + strings.Join(e.Endpoints(), ",") }

// Leader waits until a running member leads, and returns it.
func (e *Etcd) Leader() (leader *Server) {
	e.t.Helper()
	Eventually(e.t, func() error {
		for _, leader = range e.Members {
			if leader.cmd != nil && e.expect(leader, "/metrics", "\netcd_server_is_leader 1\n") == nil {
				return nil
			}
		}
		return errors.New("etcd has no leader")
	})
	return leader
}

// Metric returns the value of the first member's metric with this name and no labels.
func (e *Etcd) Metric(name string) (value float64) {
	e.t.Helper()
	page, err := e.get(e.Members[0], "/metrics")
	Check(e.t, err)
	_, rest, _ := strings.Cut(page, "\n"+name+" ")
	_, err = fmt.Sscan(rest, &value)
	Check(e.t, err)
	return value
}

// Snapshot saves a cluster of one member with etcdctl, and returns a function
// that replaces the member's data with the snapshot.
func (e *Etcd) Snapshot() (restore func()) {
	e.t.Helper()
	s := e.Members[0]
	etcdctl := Tool(e.t, "etcdctl")
	s.runTool(etcdctl, "--endpoints="+s.Addr, "--command-timeout=1m", "snapshot", "save", s.path("snapshot"))
	return func() {
		e.t.Helper()
		s.Kill()
		Check(e.t, os.RemoveAll(s.path("data")))
		args := []string{etcdctl, "snapshot", "restore", s.path("snapshot")}
		for _, arg := range s.command {
			if name, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--name", "--data-dir", "--initial-cluster", "--initial-advertise-peer-urls"}, name) {
				args = append(args, arg)
			}
		}
		s.runTool(args...)
		s.Start()
	}
}

// expect checks that one of a member's pages contains want.
func (e *Etcd) expect(s *Server, path, want string) error {
	page, err := e.get(s, path)
	if err == nil && !strings.Contains(page, want) {
		return fmt.Errorf("%s: %.200s", path, page)
	}
	return err
}

func (e *Etcd) get(s *Server, path string) (string, error) {
	response, err := e.client.Get(e.scheme + s.Addr + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
