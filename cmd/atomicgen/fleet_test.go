//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/storeurl"
	"github.com/atomicgen/atomicgen/worker"
)

// Two worker IDs, and every process fills every tick, so that two holders
// overlapping for a millisecond make a duplicate.
const (
	fleetSpec = "time=42,worker=1,seq=5,tick=1ms,epoch=2023-01-01T00:00:00Z"
	fleetTTL  = 500 * time.Millisecond
)

var fleetLayout, _ = atomicgen.ParseLayout(fleetSpec)

// A member is a real process that prints IDs until it is stopped.
type member struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	done   chan struct{}

	mu  sync.Mutex
	ids []atomicgen.ID
}

type fleet struct {
	*testing.T
	members []*member
}

func (f *fleet) start(url string) *member { return f.startWith(url, "--wait") }

func (f *fleet) startWith(url, wait string) *member {
	m := &member{done: make(chan struct{})}
	m.cmd = command(f.T, "new", "-n", "1000000000", wait, "--layout", fleetSpec, "--ttl", fleetTTL.String(), "--store", url)
	m.cmd.Stderr = &m.stderr
	out, err := m.cmd.StdoutPipe()
	testenv.Check(f, err)
	testenv.Check(f, m.cmd.Start())
	go func() {
		defer close(m.done)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			id, _ := atomicgen.ParseID(lines.Text()) // a bad line is 0, which does not rise
			m.mu.Lock()
			m.ids = append(m.ids, id)
			m.mu.Unlock()
		}
		_ = m.cmd.Wait()
	}()
	f.members = append(f.members, m)
	number := len(f.members)
	f.Cleanup(func() {
		m.signal(syscall.SIGKILL)
		if <-m.done; f.Failed() {
			f.Logf("process %d ended with %s, and had logged:\n%s", number, m.cmd.ProcessState, &m.stderr)
		}
	})
	return m
}

func (m *member) signal(s syscall.Signal) { _ = m.cmd.Process.Signal(s) }

// firstAfter returns the time of the member's first ID after t, if it has one.
func (m *member) firstAfter(t time.Time) (time.Time, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i, _ := slices.BinarySearchFunc(m.ids, t, func(id atomicgen.ID, t time.Time) int { return fleetLayout.Decompose(id).Time.Compare(t) })
	if i == len(m.ids) {
		return t, false
	}
	return fleetLayout.Decompose(m.ids[i]).Time, true
}

// recovers waits until each member issues an ID after since, and logs the delay.
func (f *fleet) recovers(what string, since time.Time, members ...*member) {
	f.Helper()
	var longest time.Duration
	for _, m := range members {
		testenv.Eventually(f, func() error {
			first, ok := m.firstAfter(since)
			if longest = max(longest, first.Sub(since)); !ok {
				return fmt.Errorf("%s: no ID", what)
			}
			return nil
		})
	}
	f.Logf("%-32s %s", what, longest.Round(time.Millisecond))
}

// outage breaks the store for longer than the TTL. No ID may be from its end.
func (f *fleet) outage(what string, breakIt, mend func(), members ...*member) {
	f.Helper()
	breakIt()
	lapsed := time.Now().Add(fleetTTL + 50*time.Millisecond)
	time.Sleep(2 * fleetTTL)
	for _, m := range members {
		if at, ok := m.firstAfter(lapsed); ok {
			f.Errorf("%s: an ID is %s past the last possible ceiling", what, at.Sub(lapsed))
		}
	}
	mend()
	f.recovers(what, time.Now(), members...)
}

func (f *fleet) check() {
	var all []atomicgen.ID
	for i, m := range f.members {
		m.signal(syscall.SIGKILL)
		if <-m.done; !slices.IsSorted(m.ids) || strings.Contains(m.stderr.String(), testenv.Password) {
			f.Errorf("process %d's IDs do not rise, or it printed a password:\n%s", i, &m.stderr)
		}
		all = append(all, m.ids...)
	}
	slices.Sort(all)
	if total, distinct := len(all), len(slices.Compact(all)); distinct != total {
		f.Errorf("%d duplicates among %d IDs", total-distinct, total)
	}
}

// processFaults leaves two members running, of which the first uses ownURL.
func (f *fleet) processFaults(ownURL, url string) (a, d *member) {
	a, b := f.start(ownURL), f.start(url)
	f.recovers("start", time.Now(), a, b)

	b.signal(syscall.SIGKILL)
	c := f.start(url)
	f.recovers("kill -9, to the successor's ID", time.Now(), c)

	d = f.start(url)
	testenv.Eventually(f, func() error {
		// Stopped inside the file store's lock, it would hold that ID for ever.
		a.signal(syscall.SIGCONT)
		time.Sleep(10 * time.Millisecond)
		a.signal(syscall.SIGSTOP)
		for deadline := time.Now().Add(10 * fleetTTL); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if _, taken := d.firstAfter(time.Time{}); taken {
				return nil
			}
		}
		return errors.New("SIGSTOP: no other process has taken the worker ID")
	})
	a.signal(syscall.SIGCONT)
	time.Sleep(fleetTTL / 2)
	c.signal(syscall.SIGTERM)
	if <-c.done; c.cmd.ProcessState.ExitCode() != 130 {
		f.Errorf("SIGTERM gave %s", c.cmd.ProcessState)
	}
	f.recovers("SIGSTOP, to a replacement worker", time.Now(), a, d)
	return a, d
}

// serverFaults adds the faults of a store across a network.
func (f *fleet) serverFaults(url string, server *testenv.Server) (a, d *member) {
	proxy := testenv.StartProxy(f, server.Addr)
	a, d = f.processFaults(strings.Replace(url, server.Addr, proxy.Addr, 1), url)
	f.outage("connection cut, from its repair", proxy.Cut, proxy.Restore, a)
	f.outage("packets lost, from their return", proxy.Blackhole, proxy.Restore, a)
	f.outage("store killed, from its restart", server.Kill, server.Start, a, d)
	f.crowd(url)
	return a, d
}

// crowd has 200 goroutines start together.
func (f *fleet) crowd(url string) {
	opened, err := storeurl.Open(f.Context(), url)
	testenv.Check(f, err)
	defer opened.Close()
	ctx, cancel := context.WithTimeout(f.Context(), 2*time.Minute)
	defer cancel()
	var holders [1024]atomic.Int32
	var acquired, closed sync.WaitGroup
	acquired.Add(200)
	for range 200 {
		closed.Go(func() {
			lease, err := worker.Acquire(ctx, opened.Store, atomicgen.Snowflake, worker.WithNamespace("crowd"),
				worker.WithTrustedStore(), worker.WithTTL(time.Hour), worker.WithWait(), worker.WithLogger(slog.New(slog.DiscardHandler)))
			if acquired.Done(); err != nil || holders[lease.Status().Workers[0]].Add(1) != 1 {
				f.Errorf("error %v, or a worker ID was given twice", err)
				return
			}
			acquired.Wait()
			_ = lease.Close() // a busy disk may time it out
		})
	}
	closed.Wait()
}

// TestFleet logs how long each recovery takes; run it with -v.
func TestFleet(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds of real time")
	}
	for name, run := range map[string]func(f *fleet){
		"file": func(f *fleet) {
			url := "file://" + f.TempDir()
			f.processFaults(url, url)
			f.crowd(url)
		},
		"postgres": func(f *fleet) {
			server := testenv.StartPostgres(f)
			f.serverFaults(server.URL(), server.Server)
		},
		"pgbouncer": func(f *fleet) {
			pooler := testenv.StartPgBouncer(f, testenv.StartPostgres(f))
			f.serverFaults(pooler.URL(), pooler.Server)
		},
		"redis": func(f *fleet) {
			server := testenv.StartRedis(f, "--requirepass", testenv.Password)
			f.serverFaults(server.URL(), server.Server)
		},
		"redis, without --wait": func(f *fleet) {
			server := testenv.StartRedis(f)
			m := f.startWith(server.URL(), "--wait=false")
			f.recovers("start", time.Now(), m)
			f.outage("store killed, from its restart", server.Kill, server.Start, m)
		},
		"mysql": func(f *fleet) {
			server := testenv.StartMySQL(f)
			f.serverFaults(server.URL(), server.Server)
		},
		"kubernetes": func(f *fleet) {
			cluster := testenv.StartKubernetes(f)
			a, d := f.serverFaults(cluster.URL(), cluster.Server)
			f.outage("its etcd killed, from its restart", cluster.Etcd.Members[0].Kill, cluster.Etcd.Start, a, d)
		},
		"etcd": func(f *fleet) {
			etcd := testenv.StartEtcd(f, 1)
			f.serverFaults(etcd.URL(), etcd.Members[0])
		},
		"etcd of three": func(f *fleet) {
			etcd := testenv.StartEtcd(f, 3)
			a, b := f.start(etcd.URL()), f.start(etcd.URL())
			f.recovers("start", time.Now(), a, b)
			etcd.Leader().Kill()
			f.recovers("leader killed, beyond one TTL", time.Now().Add(fleetTTL), a, b)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // most of each is waiting
			f := &fleet{T: t}
			defer f.check()
			run(f)
		})
	}
}
