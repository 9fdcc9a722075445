package testenv

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type linkState int

const (
	linkUp linkState = iota
	linkCut
	linkSilent
)

// A Proxy passes TCP connections on to a server, until a test breaks the link.
type Proxy struct {
	// Addr is the host:port for clients.
	Addr string

	pumps             sync.WaitGroup
	dials, roundTrips atomic.Int64

	mu     sync.Mutex
	target string
	state  linkState
	door   linkState         // what new connections meet, whatever the state of the open ones
	conns  map[net.Conn]bool // true once the connection has lost bytes
}

// StartProxy starts a proxy on loopback for the server at target.
func StartProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{Addr: FreeAddr(t), target: target, conns: map[net.Conn]bool{}}
	// A process that was forked while FreeAddr tried the port holds it until it execs.
	var listener net.Listener
	Eventually(t, func() (err error) {
		listener, err = net.Listen("tcp", p.Addr)
		return err
	})
	p.pumps.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.dials.Add(1)
			p.pumps.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		p.pumps.Wait()
	})
	return p
}

// Cut drops the open connections, and each new one as it arrives.
func (p *Proxy) Cut() { p.set(linkCut) }

// Blackhole keeps and accepts connections, but passes nothing either way.
func (p *Proxy) Blackhole() { p.set(linkSilent) }

// Restore passes traffic again. It drops the connections that lost bytes to
// Blackhole, because TCP never delivers a stream with a gap.
func (p *Proxy) Restore() { p.set(linkUp) }

// Strand leaves the open connections silent and passes new ones, as when a server
// vanishes and another takes its address.
func (p *Proxy) Strand() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		p.conns[conn] = true
	}
}

// HangNew leaves new connections silent until Restore, as an outage of DNS does. The
// open ones go on working.
func (p *Proxy) HangNew() { p.setDoor(linkSilent) }

// RefuseNew drops new connections until Restore, as a server that is full does. The
// open ones go on working.
func (p *Proxy) RefuseNew() { p.setDoor(linkCut) }

func (p *Proxy) setDoor(door linkState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.door = door
}

// Dials returns how many connections have arrived, whether or not they got through.
func (p *Proxy) Dials() int { return int(p.dials.Load()) }

// Open returns how many connections are open.
func (p *Proxy) Open() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.conns)
}

// RoundTrips returns how many requests the server has begun to answer.
func (p *Proxy) RoundTrips() int { return int(p.roundTrips.Load()) }

// Redirect sends new connections to another server, as a change in DNS does.
func (p *Proxy) Redirect(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

func (p *Proxy) set(state linkState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.door = state, linkUp
	for conn, damaged := range p.conns {
		if state == linkCut || state == linkUp && damaged {
			_ = conn.Close()
		}
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	target, ok := p.track(client)
	if !ok {
		return
	}
	defer p.forget(client)
	server, err := net.DialTimeout("tcp", target, 10*time.Second)
	if err != nil {
		return
	}
	var asked atomic.Bool
	countAnswer := func() {
		if asked.Swap(false) {
			p.roundTrips.Add(1)
		}
	}
	p.pumps.Go(func() { p.pump(client, server, client, countAnswer) })
	p.pump(server, client, client, func() { asked.Store(true) })
}

func (p *Proxy) track(client net.Conn) (target string, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == linkCut || p.door == linkCut {
		return "", false
	}
	p.conns[client] = p.door == linkSilent
	return p.target, true
}

func (p *Proxy) forget(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, client)
}

// pump copies one direction of client's connection, and ends both when done. It
// calls note before it passes bytes on.
func (p *Proxy) pump(dst, src, client net.Conn, note func()) {
	defer src.Close()
	defer dst.Close()
	buf := make([]byte, 32<<10)
	for {
		n, err := src.Read(buf)
		if n > 0 && p.passes(client) {
			note()
			_, err = dst.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

// passes reports whether bytes just read may go on, and notes it if not.
func (p *Proxy) passes(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	damaged, open := p.conns[client]
	if open && p.state != linkUp {
		p.conns[client], damaged = true, true
	}
	return open && !damaged
}
