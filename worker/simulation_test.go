package worker

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
)

var (
	schedules = flag.Int("schedules", 0, "how many schedules TestSimulation runs of each scenario")
	firstSeed = flag.Uint64("seed", 1, "the seed of TestSimulation's first schedule")
)

// Long ticks of few IDs make any overlap of two holders a duplicate at once.
var simLayout = must(atomicgen.ParseLayout("time=32,worker=2,seq=2,tick=100ms,epoch=1999-01-01T00:00:00Z"))

// A scenario is a promise, and the faults that it holds under.
type scenario string

const (
	// Any clocks, pauses and network, with a store that never forgets.
	intact scenario = "intact"
	// Default options, and a store that is wiped or fails over at any time. Holders are
	// cut off and paused, unless their TTL is longer than the default.
	failover scenario = "failover"
	// The same under WithLossyStore, with a store that forgets with no sign.
	lossy scenario = "lossy"
	// Default options, and a store that forgets with no sign at any time. Every call
	// reaches it, and the clocks are close.
	noSign scenario = "noSign"
	// Default options, and a store that forgets with no sign once no more processes
	// start. No holder may then notice an outage.
	noNewcomers scenario = "noNewcomers"
)

// A world runs real leases in a synctest bubble. Every delay is a random number
// of nanoseconds, so events do not tie and a seed fixes their order. Only the loops
// of a pool start together, so a schedule that has one may need several runs to replay.
type world struct {
	scenario
	store      atomicgentest.Store
	empty      func() // wipes it
	start, end time.Time
	ttl        time.Duration
	skew       time.Duration // the scale of offsets and steps
	loss       float64
	workers    int
	grain      time.Duration // of the store's time; 0 if it tells none
	offset     time.Duration // of that time
	running    sync.WaitGroup
	history    atomic.Int64
	rollbacks  atomic.Int64

	mu     sync.Mutex
	issued map[atomicgen.Parts]int // to the process that issued it
	living []*process
	faults []string
	tally  tally
}

// A tally shows that the schedules reached the cases that matter.
type tally struct{ ids, acquired, reassigned, lapses, lostReplies, lateWrites, pauses, cuts, rollbacks, recoveries int }

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) server() (s Server) {
	if history := w.history.Load(); history > 0 {
		s.History = fmt.Sprint(history)
	}
	if w.grain > 0 {
		s.Time = time.Now().Add(w.offset).Truncate(w.grain)
	}
	return s
}

func upTo(r *rand.Rand, d time.Duration) time.Duration { return time.Duration(r.Int64N(int64(d) + 1)) }

// live runs one process from its start to its clean exit or its crash.
func (w *world) live(r *rand.Rand, id int) {
	p := newProcess(w, id, r.Uint64())
	p.Step(upTo(r, 2*w.skew) - w.skew)
	p.calm.Store(w.scenario == noNewcomers)
	size := 1 + r.IntN(5)/4*min(w.workers-1, 1)
	opts := []Option{quiet, WithClock(p), WithTTL(w.ttl), WithRange(0, w.workers-1), WithPool(size)}
	if w.scenario == intact && size == 1 && r.IntN(2) == 0 {
		opts = append(opts, WithGenerator(atomicgen.WithBorrow(2*w.ttl)))
	}
	switch w.scenario {
	case intact:
		if r.IntN(3) > 0 { // the first three rules need no probation, and more tenures overlap without
			opts = append(opts, WithTrustedStore())
		}
	case failover, lossy:
		ttl := []time.Duration{3 * time.Second, DefaultTTL, DefaultTTL, 3 * DefaultTTL}[r.IntN(4)]
		opts, p.canVanish = append(opts, WithTTL(ttl)), ttl <= DefaultTTL
	}
	if w.scenario == lossy {
		opts = append(opts, WithLossyStore())
	}
	w.locked(func() { w.living = append(w.living, p) })
	defer w.locked(func() { w.living = slices.DeleteFunc(w.living, func(q *process) bool { return q == p }) })
	lease, err := Acquire(context.Background(), p, simLayout, opts...)
	if err != nil {
		w.expect(p, err, ErrAllHeld, ErrStore, ErrClockAhead)
		return
	}

	life, crash, mustRecover := upTo(r, w.end.Sub(w.start)/2), r.IntN(3) == 0, w.scenario != noNewcomers && r.IntN(4) == 0
	allowed := []error{nil, atomicgen.ErrTickFull, atomicgen.ErrClosed, ErrLapsed}
	if w.scenario == noNewcomers {
		life /= 4
		if w.skew == 0 { // or else an old record can look like a newcomer's
			allowed = allowed[:3]
		}
		if r.IntN(2) == 0 {
			life = time.Until(w.end)
		}
	}
	// Calls go on while Close runs, as a server's requests would.
	closed := make(chan struct{})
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
		w.disturb(r, p)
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
		w.expect(p, err, allowed...)
	}
	<-closed
	status := lease.Status()
	if w.scenario == intact && status.Rollbacks > 0 {
		w.expect(p, errors.New("a rollback that never happened"))
	}
	w.locked(func() {
		w.tally.acquired++
		w.tally.reassigned += int(status.Reassignments)
		w.tally.rollbacks += int(status.Rollbacks)
	})
}

// disturb now and then steps a process's clock or pauses it.
func (w *world) disturb(r *rand.Rand, p *process) {
	fate := r.IntN(400)
	switch {
	case p.calm.Load():
	case w.scenario == intact && fate < 10:
		p.Step(upTo(r, 2*w.skew) - w.skew)
	case w.scenario == intact && fate < 20:
		p.pause(upTo(r, 3*w.ttl))
	case p.canVanish && fate == 0:
		p.pause(upTo(r, 3*w.ttl))
	case p.canVanish && fate == 1:
		p.cutOff(upTo(r, 3*w.ttl))
	}
}

// forget keeps taking the store back to one of its earlier states, or to nothing.
func (w *world) forget(r *rand.Rand, notBefore time.Time, every time.Duration) {
	backups := []func(){w.empty}
	for time.Now().Before(w.end) {
		time.Sleep(1 + upTo(r, every))
		if r.IntN(2) == 0 || time.Now().Before(notBefore) {
			backups = append(backups, w.store.Backup())
			continue
		}
		backups = backups[:1+r.IntN(len(backups))]
		backups[len(backups)-1]()
		w.rollbacks.Add(1)
		if w.scenario == failover && len(backups) > 1 { // no history shows a wipe
			w.history.Add(1)
		}

		// Some processes are slow to find the new primary, or miss the moment altogether.
		var living []*process
		w.locked(func() { living = slices.Clone(w.living) })
		for _, p := range living {
			switch fate := r.IntN(8); {
			case !p.canVanish || p.calm.Load():
			case fate < 3:
				p.cutOff(upTo(r, 2*w.ttl))
			case fate == 3:
				p.pause(upTo(r, 2*w.ttl))
			}
		}
	}
}

// checkRecovery ends a process's faults. Its lease must then renew, or have no worker ID
// to move to. Where the clocks agree, and so nobody unseats it, it must issue IDs too.
func (w *world) checkRecovery(p *process, lease *Lease) {
	p.calm.Store(true)
	defer p.calm.Store(false)
	p.stall()
	before, writes, rollbacks := lease.Status(), p.writes.Load(), w.rollbacks.Load()
	time.Sleep(w.ttl)
	if w.grain == 0 {
		time.Sleep(2 * renewalWatch) // a search may have to watch a second record
	}
	if w.scenario != intact {
		time.Sleep(lease.party.quarantineLength())
	}
	s := lease.Status()
	switch {
	case errors.Is(s.Err, ErrAllHeld) || errors.Is(s.Err, ErrClockAhead) || w.rollbacks.Load() != rollbacks:
	case p.writes.Load() == writes:
		w.expect(p, fmt.Errorf("no write: %+v", s))
	case w.scenario != intact && len(before.Workers) > 0 && s.Reassignments == before.Reassignments && len(s.Workers) > 0 && s.Remaining <= 0:
		w.expect(p, fmt.Errorf("no recovery: %+v", s))
	default:
		w.locked(func() { w.tally.recoveries++ })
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
		if !slices.ContainsFunc(allowed, func(ok error) bool { return errors.Is(err, ok) }) {
			w.faults = append(w.faults, fmt.Sprintf("process %d got %v", p.id, err))
		}
	})
}

// simulate runs one schedule, adds to a tally, and returns what went wrong.
func simulate(t *testing.T, s scenario, seed uint64, sum *tally) (faults []string) {
	synctest.Test(t, func(*testing.T) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := &world{scenario: s, start: time.Now(), ttl: time.Second, issued: map[atomicgen.Parts]int{}, tally: *sum}
		w.grain = []time.Duration{0, 1, 1, time.Second}[r.IntN(4)]
		w.empty = w.store.Backup()
		useNamespace(&w.store, simLayout)
		var lastStart time.Time
		switch s {
		case intact:
			w.skew = []time.Duration{0, w.ttl / 5, 2 * w.ttl, 3 * time.Hour}[r.IntN(4)]
			w.loss, w.workers = []float64{0.01, 0.2, 0.5}[r.IntN(3)], 1+r.IntN(3)
			w.end = w.start.Add(8 * w.ttl)
			lastStart = w.end
		case failover, lossy:
			w.ttl, w.skew, w.loss, w.workers = DefaultTTL, maxSkew/2, 0.02, 1+r.IntN(4)
			w.offset = upTo(r, 2*time.Second) - time.Second
			w.end = w.start.Add(10 * w.ttl)
			lastStart = w.end
			w.running.Go(func() { w.forget(r, w.start, 2*w.ttl) })
		case noSign:
			w.ttl, w.skew, w.workers = DefaultTTL, 150*time.Millisecond, 1+r.IntN(4)
			w.end = w.start.Add(5 * w.ttl)
			lastStart = w.end
			w.running.Go(func() { w.forget(r, w.start, w.ttl) })
		case noNewcomers:
			w.skew, w.workers = time.Duration(r.IntN(2))*w.ttl/5, 2+r.IntN(3)
			w.end, lastStart = w.start.Add(12*w.ttl), w.start.Add(2*w.ttl)
			w.running.Go(func() { w.forget(r, lastStart.Add(4*w.ttl), w.ttl/2) })
		}
		for machine := range 5 {
			r := rand.New(rand.NewPCG(seed, uint64(machine+1)))
			w.running.Go(func() {
				for life := 0; time.Now().Before(lastStart); life++ {
					time.Sleep(upTo(r, w.ttl))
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
	for s, count := range map[scenario]int{intact: 1000, noNewcomers: 100, noSign: 100, lossy: 100, failover: 100} {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			if testing.Short() {
				count /= 10
			}
			count = cmp.Or(*schedules, count)
			var sum tally
			for seed := *firstSeed; seed < *firstSeed+uint64(count); seed++ {
				if faults := simulate(t, s, seed, &sum); len(faults) > 0 {
					t.Fatalf("%s\nreplay: go test ./worker -run TestSimulation/%s -schedules 1 -seed %d", faults[0], s, seed)
				}
			}
			t.Logf("%d schedules: %+v", count, sum)
			rarest := map[scenario]int{
				intact:      min(sum.reassigned*10, sum.lapses, sum.lostReplies, sum.lateWrites, sum.pauses),
				noNewcomers: sum.rollbacks,
				noSign:      min(sum.rollbacks, sum.reassigned*10),
				lossy:       min(sum.rollbacks, sum.reassigned*4, sum.lostReplies, sum.pauses, sum.cuts),
				failover:    min(sum.rollbacks, sum.reassigned*4, sum.lostReplies, sum.pauses, sum.cuts, sum.recoveries*4),
			}[s]
			if count >= 100 && min(sum.ids/50, sum.acquired, rarest) < count {
				t.Errorf("the schedules are too tame to prove much: %+v", sum)
			}
		})
	}
}
