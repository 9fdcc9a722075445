package worker

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

// timeJoin returns how long an Acquire takes, and what it logs.
func (f fleet) timeJoin(opts ...Option) (time.Duration, string) {
	var log bytes.Buffer
	start := time.Now()
	m := f.join(append(opts, WithLogger(slog.New(slog.NewTextHandler(&log, nil))))...)
	took := time.Since(start)
	wantError(f.T, m.Close(), nil)
	return took, log.String()
}

const (
	tick      = time.Millisecond
	shortWait = 1500*time.Millisecond + tick
	longWait  = 11*time.Second + tick
)

func TestHowLongAClaimWaits(t *testing.T) {
	for name, c := range map[string]struct {
		before      func(f fleet)
		least, most time.Duration
		reason      string
	}{
		"usually":            {func(fleet) {}, shortWait, shortWait, ""},
		"first use":          {func(f fleet) { f.wipe() }, longWait, longWait, "can skip this wait with WithTrustedStore"},
		"corrupt quarantine": {func(f fleet) { f.store.set(quarantineKey, []byte("junk")) }, longWait, longWait, "is new"},
		"new history":        {func(f fleet) { f.store.history.Add(1) }, longWait, longWait, "failed over"},
		"wiped under holders": {func(f fleet) {
			for range 8 {
				f.join()
			}
			f.wipe()
		}, longWait - time.Second, longWait, "wiped"},
		"new history that a holder saw a while ago": {func(f fleet) {
			f.join(WithTTL(time.Hour))
			f.store.history.Add(1)
			time.Sleep(maxRenewEvery + longWait)
		}, shortWait, shortWait, ""},
		"rollback that a holder has found": {func(f fleet) {
			restore := f.store.Backup()
			f.join(WithTTL(time.Hour))
			restore()
			time.Sleep(4 * time.Second)
		}, longWait - 4*time.Second, longWait - 2*time.Second, "forgotten"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 8, func(f fleet) {
				c.before(f)
				took, log := f.timeJoin()
				line := fmt.Sprintf(" wait=%s\n", took)
				if took < c.least || took > c.most || strings.Count(log, `msg="worker claim waiting" namespace=default`) != min(len(c.reason), 1) ||
					c.reason != "" && (!strings.Contains(log, c.reason) || !strings.Contains(log, line)) {
					f.Errorf("Acquire took %s, and logged\n%s", took, log)
				}
				if again, _ := f.timeJoin(); again != shortWait {
					f.Errorf("the next took %s", again)
				}
			})
		})
	}
}

// local is a store on the holders' own machine, as files are.
type local struct{ *link }

func (local) LookEvery() time.Duration { return 100 * time.Millisecond }

func TestWaitsOfEachOptionAndStore(t *testing.T) {
	remote := func(f fleet) Store { return &link{Store: f.store} }
	files := func(f fleet) Store { return local{&link{Store: f.store}} }
	forTests := func(f fleet) Store { return &f.store.Store }
	const onFiles = 400*time.Millisecond + tick
	for name, c := range map[string]struct {
		store             func(fleet) Store
		opt               Option
		usually, firstUse time.Duration
	}{
		"default":           {remote, quiet, shortWait, longWait},
		"lossy":             {remote, WithLossyStore(), longWait, longWait},
		"trusted":           {remote, trusted, 0, 0},
		"files":             {files, quiet, 0, onFiles},
		"lossy files":       {files, WithLossyStore(), onFiles, onFiles},
		"atomicgentest":     {forTests, quiet, 0, 0},
		"lossy, for a test": {forTests, WithLossyStore(), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				acquire := func() error { return must(Acquire(f.Context(), c.store(f), f.layout, quiet, c.opt)).Close() }
				reserve := func() error { return errOf(Reserve(f.Context(), c.store(f), f.layout, quiet, c.opt)) }
				for i, call := range []func() error{acquire, reserve, acquire, reserve} {
					want := c.usually
					if i >= 2 {
						f.wipe()
						want = c.firstUse
					}
					start := time.Now()
					if err := call(); err != nil || time.Since(start) != want {
						f.Errorf("call %d took %s, not %s: %v", i, time.Since(start), want, err)
					}
				}
			})
		})
	}
}

func TestPoolLogsItsWaitOnce(t *testing.T) {
	inFleet(t, 8, func(f fleet) {
		f.wipe()
		if took, log := f.timeJoin(WithPool(20)); took != longWait || strings.Count(log, "worker claim waiting") != 1 {
			f.Errorf("Acquire took %s, and logged\n%s", took, log)
		}
	})
}

// nodes is a store each of whose three nodes names its own history, as YugabyteDB's do.
type nodes struct {
	*link
	calls atomic.Int64
}

func (n *nodes) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, Server, error) {
	current, server, err := n.link.DescribedSwap(ctx, namespace, key, prev, next)
	server.History = fmt.Sprint("node ", n.calls.Add(1)%3)
	return current, server, err
}

func TestHistoryThatKeepsChanging(t *testing.T) {
	for name, start := range map[string]func(f fleet) Store{
		"each node has its own": func(f fleet) Store { return &nodes{link: &link{Store: f.store}} },
		"a restart every 8 s": func(f fleet) Store {
			go func() {
				for sleep(f.Context(), 6500*time.Millisecond) == nil {
					f.store.Fail(errDown)
					f.store.history.Add(1)
					_ = sleep(f.Context(), 1500*time.Millisecond)
					f.store.Recover()
				}
			}()
			time.Sleep(8*time.Second + tick)
			return &link{Store: f.store}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				store := start(f)
				for range 4 {
					var log bytes.Buffer
					began := time.Now()
					lease := must(Acquire(f.Context(), store, f.layout, WithLogger(slog.New(slog.NewTextHandler(&log, nil)))))
					if took := time.Since(began); took > 12*time.Second || strings.Count(log.String(), "worker claim waiting") != 1 {
						f.Errorf("Acquire took %s, and logged\n%s", took, &log)
					}
					if _, failures := issue(16*time.Second-time.Since(began), &member{Lease: lease}); failures > 0 {
						f.Errorf("%d calls failed", failures)
					}
					_ = lease.Close()
				}
			})
		})
	}
}

// Neither a failed call nor a lost renewal makes a claim serve its probation again.
func TestClaimOutlastsARestartAtAnyMoment(t *testing.T) {
	const outage = 700 * time.Millisecond
	for at := 100 * time.Millisecond; at < longWait; at += 350 * time.Millisecond {
		inFleet(t, 4, func(f fleet) {
			f.wipe()
			time.AfterFunc(max(at-maxRenewEvery, tick), func() {
				restore := f.store.Backup()
				time.Sleep(min(at, maxRenewEvery))
				f.store.Fail(errDown)
				restore()
				f.store.history.Add(1)
				time.AfterFunc(outage, f.store.Recover)
			})
			if took, _ := f.timeJoin(); took > longWait+outage+time.Second/2 {
				f.Errorf("with a restart after %s, Acquire took %s", at, took)
			}
			time.Sleep(outage)
		})
	}
}

func TestPoolThatNeverOpensReportsNothing(t *testing.T) {
	inFleet(t, 2, func(f fleet) {
		f.join(WithPool(3))
		ctx, cancel := context.WithTimeout(f.Context(), 5*time.Second)
		defer cancel()
		m, err := f.try(ctx, trusted, WithPool(2), WithWait())
		wantError(f.T, err, context.DeadlineExceeded)
		m.wantEvents()
	})
}

func TestAcquireGivesUpOnAStoreThatStaysDown(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		time.AfterFunc(time.Second/2, func() { f.store.Fail(errDown) })
		start := time.Now()
		wantError(f.T, errOf(f.try(f.Context())), ErrStore, errDown)
		if took := time.Since(start); took > 15*time.Second {
			f.Errorf("it took %s", took)
		}
	})
}

// counted counts a holder's calls by their kind.
type counted struct {
	*link
	plain, described atomic.Int64
}

func (c *counted) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	c.plain.Add(1)
	return c.link.Swap(ctx, namespace, key, prev, next)
}

func (c *counted) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, Server, error) {
	c.described.Add(1)
	return c.link.DescribedSwap(ctx, namespace, key, prev, next)
}

func TestLoadOnTheStore(t *testing.T) {
	inFleet(t, 10, func(f fleet) {
		store := &counted{link: &link{Store: f.store}}
		defer must(Acquire(f.Context(), store, f.layout, quiet)).Close()
		if plain, described := store.plain.Swap(0), store.described.Swap(0); plain != 2 || described != 3 || f.store.lists.Load() != 0 {
			f.Errorf("Acquire made %d checks, %d other swaps and %d lists", plain, described, f.store.lists.Load())
		}
		// The manual gives this: a call a second, of which every third is a write.
		time.Sleep(5*time.Minute + tick)
		if plain, described := store.plain.Load(), store.described.Load(); plain != 200 || described != 100 {
			f.Errorf("%d checks and %d renewals in 5 minutes", plain, described)
		}
	})
}

func TestContextThatEndsInAWaitSaysSo(t *testing.T) {
	for want, prepare := range map[string]func(fleet){
		`because every new claim leaves time for a holder whom the store may have forgotten, and needed 501ms more`:    func(fleet) {},
		`(a throwaway database can skip this wait with WithTrustedStore, or --trusted-store), and needed 10.001s more`: func(f fleet) { f.wipe() },
	} {
		inFleet(t, 4, func(f fleet) {
			for _, call := range []func(context.Context) error{
				func(ctx context.Context) error { return errOf(f.try(ctx, WithWorker(5))) },
				func(ctx context.Context) error { return errOf(Reserve(ctx, &link{Store: f.store}, f.layout, quiet)) },
			} {
				prepare(f)
				ctx, cancel := context.WithTimeout(f.Context(), time.Second)
				err := call(ctx)
				cancel()
				wantError(f.T, err, context.DeadlineExceeded)
				if !strings.Contains(err.Error(), `the claim in "default" was still waiting`) || !strings.Contains(err.Error(), want) {
					f.Error(err)
				}
				for _, r := range must(f.store.List(f.Context(), DefaultNamespace)) {
					if bytes.Contains(r, []byte(Held)) || bytes.Contains(r, []byte(Reserved)) {
						f.Errorf("it left %s", r)
					}
				}
			}
		})
	}
}

// The quarantine is long over when the claim is chosen, and gone when that lands.
func TestWipeBetweenTheQuarantineAndTheClaim(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var once sync.Once
		store := watched{f.store, func(next []byte) {
			if bytes.Contains(next, []byte(Held)) {
				once.Do(f.wipe)
			}
		}}
		start := time.Now()
		defer must(Acquire(f.Context(), store, f.layout, quiet)).Close()
		if took := time.Since(start); took != longWait {
			f.Errorf("Acquire took %s", took)
		}
	})
}

func TestQuarantineFormat(t *testing.T) {
	const want = `{"format":1,"layout":"time=41,worker=10,seq=12,tick=1ms,epoch=2023-01-01T00:00:00Z",` +
		`"cause":"history","history":"7","from":"2026-01-02T03:04:05.5Z","until":"2026-01-02T03:04:16.501Z"}`
	store := &memStore{}
	h := must(newParty(&link{Store: store}, atomicgen.Snowflake, nil)).newHolder()
	h.server = Server{"7", time.Date(2026, 1, 2, 3, 4, 5, 5e8, time.UTC)}
	written := must(h.startQuarantine(t.Context(), nil, quarantine{}, newHistory))
	if got := store.get(quarantineKey); string(got) != want || must(h.decodeQuarantine(got)) != written {
		t.Errorf("the quarantine is %s", got)
	}
	store.set(quarantineKey, []byte(`{"format":2}`))
	wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake)), ErrNewerRecord)
}

func TestOverwrittenNewcomerDoesNotRestartTheWait(t *testing.T) {
	inFleet(t, 1, func(f fleet) {
		restore := f.store.Backup()
		wantError(f.T, f.join(WithWorker(0)).Close(), nil)
		wantError(f.T, f.join(WithWorker(0)).Close(), nil)
		holder := f.join(WithWorker(0), WithTTL(time.Hour))
		holder.cut.Store(true)
		restore()
		f.store.history.Add(1)
		time.AfterFunc(3*time.Second, func() { holder.cut.Store(false) })
		if took, _ := f.timeJoin(WithPreferred(0)); took > 12*time.Second {
			f.Errorf("Acquire took %s", took)
		}
	})
}
