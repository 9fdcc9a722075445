package worker

import (
	"bytes"
	"context"
	"hash/crc32"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/fakeclock"
	"github.com/atomicgen/atomicgen/internal/sandbox"
)

// A process is one simulated holder's clock, and its connection to the store.
type process struct {
	*world
	*fakeclock.Clock
	sandbox.Sandbox
	id       int
	seed     uint64
	lastList atomic.Pointer[map[string][]byte]
	// canVanish says that the scenario lets it be cut off or paused at any moment.
	canVanish bool

	pausedUntil, cutUntil, writes atomic.Int64
	dead, calm                    atomic.Bool
}

func newProcess(w *world, id int, seed uint64) *process {
	p := &process{world: w, Clock: fakeclock.New(time.Now()), Sandbox: sandbox.New(rand.NewPCG(seed, 0).Uint64), id: id, seed: seed}
	p.Run()
	return p
}

func (p *process) pause(d time.Duration) {
	p.locked(func() { p.tally.pauses++ })
	p.pausedUntil.Store(time.Now().Add(d).UnixNano())
}

func (p *process) cutOff(d time.Duration) {
	p.locked(func() { p.tally.cuts++ })
	p.cutUntil.Store(time.Now().Add(d).UnixNano())
}

// stall freezes the calling goroutine while the process is paused. It is called
// after each clock reading and store reply, which it thereby makes stale.
func (p *process) stall() {
	if left := time.Duration(p.pausedUntil.Load() - time.Now().UnixNano()); left > 0 {
		time.Sleep(left + left%9973) // so that stalled goroutines do not wake in a tie
	}
}

func (p *process) Wall() time.Time {
	defer p.stall()
	return p.Clock.Wall()
}

// random gives a call numbers of its own, since a pool makes several at once.
func (p *process) random(key string) *rand.Rand {
	return rand.New(rand.NewPCG(p.seed+uint64(crc32.ChecksumIEEE([]byte(key))), uint64(time.Now().UnixNano())))
}

type swapped struct {
	current []byte
	server  Server
}

// call takes a request to the store and its reply back, unless either is lost.
func call[T swapped | map[string][]byte](p *process, r *rand.Rand, apply func() (T, error)) (none T, err error) {
	defer p.stall()
	time.Sleep(1 + upTo(r, 30*time.Millisecond))
	fate := r.Float64() / p.loss
	switch {
	case p.calm.Load():
		fate = 2
	case p.dead.Load() || time.Now().UnixNano() < p.cutUntil.Load() || fate < 0.4:
		return none, errDown
	case fate < 0.7: // delayed, or else sent twice
		delay := p.ttl/10 + upTo(r, 2*p.ttl)
		p.locked(func() { p.tally.lateWrites++ })
		rollbacks := p.rollbacks.Load()
		p.running.Go(func() {
			time.Sleep(delay)
			// A request does not outlive its server, unless that forgets with no sign.
			if p.scenario != failover || p.rollbacks.Load() == rollbacks {
				_, _ = apply()
			}
		})
		if fate < 0.6 {
			return none, errDown
		}
		fate = 2
	}
	reply, err := apply()
	time.Sleep(1 + upTo(r, 30*time.Millisecond))
	if fate < 1 {
		p.locked(func() { p.tally.lostReplies++ })
		return none, errDown
	}
	return reply, err
}

func (p *process) List(_ context.Context, namespace string) (map[string][]byte, error) {
	r := p.random("")
	values, err := call(p, r, func() (map[string][]byte, error) { return p.store.List(context.Background(), namespace) })
	if err != nil {
		return nil, err
	}
	if p.lastList.Load() == nil || r.IntN(3) > 0 { // or else a lagging replica answers
		p.lastList.Store(&values)
	}
	return *p.lastList.Load(), nil
}

func (p *process) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	current, _, err := p.DescribedSwap(ctx, namespace, key, prev, next)
	return current, err
}

func (p *process) DescribedSwap(_ context.Context, namespace, key string, prev, next []byte) ([]byte, Server, error) {
	reply, err := call(p, p.random(key), func() (swapped, error) {
		current, err := p.store.Swap(context.Background(), namespace, key, prev, next)
		if isWrite(key, prev, next) && bytes.Equal(current, next) {
			p.writes.Add(1)
		}
		return swapped{current, p.server()}, err
	})
	return reply.current, reply.server, err
}
