package dedicated

import (
	"runtime"
	"sync"
	"weak"
)

// A Registry lets the stores on one pool share their connections. Without it, a
// program that makes a store for each counter or each request would fill its server.
// P identifies a pool. The zero Registry is empty, and keeps no Conn alive.
type Registry[P comparable, C any] struct {
	mu    sync.Mutex
	conns map[registryKey[P]]weak.Pointer[Conn[C]]
}

type registryKey[P comparable] struct {
	pool    P
	purpose Purpose
}

// A Purpose has a connection to itself, so that a renewal can pass a reservation
// which is waiting for a lock or for another server.
type Purpose int

// The purposes are a store's two kinds of data.
const (
	Records Purpose = iota
	Counters
)

// Conn returns the pool's connection for a purpose, and makes it with driver if no
// store has it. It does no I/O.
func (r *Registry[P, C]) Conn(pool P, purpose Purpose, driver Driver[C]) *Conn[C] {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := registryKey[P]{pool, purpose}
	if conn := r.conns[key].Value(); conn != nil {
		return conn
	}
	if r.conns == nil {
		r.conns = map[registryKey[P]]weak.Pointer[Conn[C]]{}
	}
	conn := New(driver)
	r.conns[key] = weak.Make(conn)
	runtime.AddCleanup(conn, r.forget, key)
	return conn
}

func (r *Registry[P, C]) forget(key registryKey[P]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conns[key].Value() == nil { // or else a new store has replaced it
		delete(r.conns, key)
	}
}
