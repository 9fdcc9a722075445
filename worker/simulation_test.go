package worker

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/fakeclock"
	"github.com/atomicgen/atomicgen/internal/sandbox"
)

var (
	schedules = flag.Int("schedules", 2000, "how many schedules TestSimulation runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of TestSimulation's first schedule")
)

// Long ticks of few IDs make any overlap of two holders a duplicate at once.
var simLayout = must(atomicgen.ParseLayout("time=32,worker=2,seq=2,tick=100ms,epoch=1999-01-01T00:00:00Z"))

const (
	simTTL    = time.Second
	simLength = 8 * simTTL
)

// A world runs real leases in a synctest bubble. Every delay is a random number
// of nanoseconds, so events do not tie and a seed fixes their order.
type world struct {
	checkCeiling bool
	store        memStore
	end          time.Time
	skew         time.Duration // the scale of offsets and steps
	loss         float64
	workers      int
	running      sync.WaitGroup

	mu     sync.Mutex
	issued map[atomicgen.Parts]int // to the process that issued it
	faults []string
	tally  tally
}

// A tally shows that the schedules reached the cases that matter.
type tally struct{ ids, acquired, reassigned, lapses, lostReplies, lateWrites, pauses int }

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// A process is one holder's clock and connection.
type process struct {
	*world
	*fakeclock.Clock
	sandbox.Sandbox
	id          int
	pausedUntil atomic.Int64
	dead, calm  atomic.Bool
}

func upTo(r *rand.Rand, d time.Duration) time.Duration { return time.Duration(r.Int64N(int64(d) + 1)) }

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

// simLink has its own random numbers: one goroutine at a time calls it.
type simLink struct {
	*process
	r        *rand.Rand
	lastList *map[string][]byte
}

func call[T []byte | map[string][]byte](l simLink, apply func() (T, error)) (T, error) {
	defer l.stall()
	time.Sleep(1 + upTo(l.r, 30*time.Millisecond))
	fate := l.r.Float64() / l.loss
	switch {
	case l.calm.Load():
		fate = 2
	case l.dead.Load() || fate < 0.4:
		return nil, errDown
	case fate < 0.7: // delayed, or else sent twice
		delay := simTTL/10 + upTo(l.r, 2*simTTL)
		l.locked(func() { l.tally.lateWrites++ })
		l.running.Go(func() {
			time.Sleep(delay)
			_, _ = apply()
		})
		if fate < 0.6 {
			return nil, errDown
		}
		fate = 2
	}
	reply, err := apply()
	if time.Sleep(1 + upTo(l.r, 30*time.Millisecond)); fate < 1 {
		l.locked(func() { l.tally.lostReplies++ })
		return nil, errDown
	}
	return reply, err
}

func (l simLink) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	values, err := call(l, func() (map[string][]byte, error) { return l.store.List(ctx, namespace) })
	if err == nil && (*l.lastList == nil || l.r.IntN(3) > 0) { // or else a lagging replica answers
		*l.lastList = values
	}
	return *l.lastList, err
}

func (l simLink) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	return call(l, func() ([]byte, error) { return l.store.Swap(ctx, namespace, key, prev, next) })
}

// live runs one process from its start to its clean exit or its crash.
func (w *world) live(r *rand.Rand, id int) {
	fork := func() *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), 0)) }
	p := &process{world: w, Clock: fakeclock.New(time.Now()), Sandbox: sandbox.New(fork().Uint64), id: id}
	p.Run()
	p.Step(upTo(r, 2*w.skew) - w.skew)
	size := 1 + r.IntN(5)/4*min(w.workers-1, 1)
	lease, err := Acquire(context.Background(), simLink{p, fork(), new(map[string][]byte)}, simLayout,
		quiet, WithClock(p), WithTTL(simTTL), WithRange(0, w.workers-1), WithPool(size),
		WithGenerator(atomicgen.WithBorrow(time.Duration(r.IntN(2)/size)*2*simTTL)))
	if err != nil {
		w.expect(p, err, ErrAllHeld, ErrStore)
		return
	}

	// Calls go on while Close runs, as a server's requests would.
	closed := make(chan struct{})
	life, crash, mustRecover := upTo(r, simLength/2), r.IntN(3) == 0, r.IntN(4) == 0
	w.running.Go(func() {
		defer close(closed)
		time.Sleep(life)
		if mustRecover {
			w.checkRecovery(p, lease)
		}
		p.dead.Store(crash)
		w.expect(p, lease.Close(), nil, ErrStore)
	})
	var last atomicgen.Parts
	for !errors.Is(err, atomicgen.ErrClosed) {
		time.Sleep(1 + upTo(r, 120*time.Millisecond))
		switch fate := r.IntN(40); {
		case p.calm.Load():
		case fate == 0:
			p.Step(upTo(r, 2*w.skew) - w.skew)
		case fate == 1:
			w.locked(func() { w.tally.pauses++ })
			p.pausedUntil.Store(time.Now().Add(upTo(r, 3*simTTL)).UnixNano())
		}
		if !w.checkCeiling {
			for _, gen := range lease.view.Load().generators() {
				gen.RaiseCeiling(simLayout.Expiry())
			}
		}
		// A pool chooses a worker by stack address, which no seed fixes. Taking
		// all that it has makes the outcome the same whichever it starts with.
		if size > 1 {
			p.stall()
		}
		for more := true; more; more = size > 1 && err == nil {
			var id atomicgen.ID
			if id, err = lease.TryNext(); err == nil {
				parts := simLayout.Decompose(id)
				w.record(p, parts, size > 1 || rises(last, parts))
				last = parts
			}
		}
		w.expect(p, err, nil, ErrLapsed, atomicgen.ErrTickFull, atomicgen.ErrClosed)
	}
	<-closed
	w.locked(func() {
		w.tally.acquired++
		w.tally.reassigned += int(lease.Status().Reassignments)
	})
}

// checkRecovery ends a process's faults. Its lease must then renew, or have no
// worker ID to move to.
func (w *world) checkRecovery(p *process, lease *Lease) {
	p.calm.Store(true)
	defer p.calm.Store(false)
	p.stall()
	before := lease.Status()
	time.Sleep(simTTL)
	if s := lease.Status(); s.Renewals+s.Reassignments == before.Renewals+before.Reassignments && !errors.Is(s.Err, ErrAllHeld) {
		w.expect(p, fmt.Errorf("no recovery: %+v", s))
	}
}

func rises(a, b atomicgen.Parts) bool {
	return b.Time.After(a.Time) || b.Time.Equal(a.Time) && b.Worker == a.Worker && b.Sequence > a.Sequence
}

func (w *world) record(p *process, id atomicgen.Parts, inOrder bool) {
	w.locked(func() {
		if first, seen := w.issued[id]; seen {
			w.faults = append(w.faults, fmt.Sprintf("duplicate: processes %d and %d both issued %v", first, p.id, id))
		} else if !inOrder {
			w.faults = append(w.faults, fmt.Sprintf("process %d went down to %v", p.id, id))
		}
		w.issued[id] = p.id
		w.tally.ids++
	})
}

func (w *world) expect(p *process, err error, allowed ...error) {
	w.locked(func() {
		if errors.Is(err, ErrLapsed) {
			w.tally.lapses++
		}
		for _, ok := range allowed {
			if errors.Is(err, ok) {
				return
			}
		}
		w.faults = append(w.faults, fmt.Sprintf("process %d got %v", p.id, err))
	})
}

// simulate runs one schedule, adds to a tally, and returns what went wrong.
func simulate(t *testing.T, seed uint64, checkCeiling bool, sum *tally) (faults []string) {
	synctest.Test(t, func(*testing.T) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := &world{
			checkCeiling: checkCeiling, end: time.Now().Add(simLength), issued: map[atomicgen.Parts]int{}, tally: *sum,
			skew:    []time.Duration{0, simTTL / 5, 2 * simTTL, 3 * time.Hour}[r.IntN(4)],
			loss:    []float64{0.01, 0.2, 0.5}[r.IntN(3)],
			workers: 1 + r.IntN(3),
		}
		for machine := range 5 {
			r := rand.New(rand.NewPCG(seed, uint64(machine+1)))
			w.running.Go(func() {
				for life := 0; time.Now().Before(w.end); life++ {
					time.Sleep(upTo(r, simTTL))
					w.live(r, machine*100+life)
				}
			})
		}
		w.running.Wait()
		faults, *sum = w.faults, w.tally
	})
	return faults
}

func TestSimulation(t *testing.T) {
	count := *schedules
	if testing.Short() {
		count = min(count, 100)
	}
	var sum tally
	for seed := *firstSeed; seed < *firstSeed+uint64(count); seed++ {
		if faults := simulate(t, seed, true, &sum); len(faults) > 0 {
			t.Fatalf("%s\nreplay: go test ./worker -run TestSimulation$ -schedules 1 -seed %d", faults[0], seed)
		}
	}
	t.Logf("%d schedules: %+v", count, sum)
	if count >= 100 && min(sum.ids/50, sum.acquired, sum.reassigned*10, sum.lapses, sum.lostReplies, sum.lateWrites, sum.pauses) < count {
		t.Errorf("the schedules are too tame to prove much: %+v", sum)
	}
}

func TestSimulationFindsAMissingCeiling(t *testing.T) {
	found := 0
	for seed := range uint64(100) {
		for _, fault := range simulate(t, seed, false, &tally{}) {
			if strings.HasPrefix(fault, "duplicate") {
				found++
				break
			}
		}
	}
	if t.Logf("%d of 100 schedules had a duplicate", found); found == 0 {
		t.Error("the simulation cannot see the fault that it exists to rule out")
	}
}
