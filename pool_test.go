package atomicgen

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestPoolIsUnique(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		for _, goroutines := range []int{1, 2, 64} {
			p := must(NewPool(privateLayout("time=41,worker=10,seq=10"), []int{3, 1, 900}, path))
			if ids := hammer(t, p, goroutines, 128000, false); p.Stats().Issued != uint64(len(ids)) {
				t.Errorf("Stats = %+v after %d IDs", p.Stats(), len(ids))
			}
			_ = p.Close()
			wantError(t, errOf(p.Next()), ErrClosed)
		}
	})
}

func TestPoolUsesEveryWorkerBeforeWaiting(t *testing.T) {
	clock := newFakeClock()
	p := must(NewPool(privateLayout("time=41,worker=4,seq=4"), []int{1, 2, 3}, WithClock(clock)))
	defer p.Close()
	must(p.Fill(make([]ID, 40)))
	if n, err := drain(p.TryNext); n != 8 || !errors.Is(err, ErrTickFull) {
		t.Fatalf("took %d more, then %v", n, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	wantError(t, errOf(p.NextContext(ctx)), context.DeadlineExceeded)
	clock.Advance(time.Millisecond)
	must(p.Next())
}

func TestPoolBorrowsLastAndEvenly(t *testing.T) {
	l := privateLayout("time=41,worker=4,seq=4")
	p := must(NewPool(l, []int{1, 2, 3}, WithClock(newFakeClock()), WithBorrow(5*time.Millisecond)))
	defer p.Close()
	for i := range 6 * 48 {
		if at, want := l.Decompose(must(p.TryNext())).Time, noon.Add(time.Duration(i/48)*time.Millisecond); at != want {
			t.Fatalf("ID %d has time %s, want %s", i, at, want)
		}
	}
	wantError(t, errOf(p.TryNext()), ErrTickFull)
}

func TestPoolCallerStaysWhereItMoved(t *testing.T) {
	clock := newFakeClock()
	p := must(PoolOf(build(t, narrow, 1, WithClock(clock)), build(t, narrow, 2, WithClock(clock))))
	var h hint
	h.Store(p.members[0])
	for _, want := range p.members {
		if _, err := p.reserve(&h, request{want: 16}); err != nil || h.Load() != want {
			t.Fatalf("the hint is worker %d, want %d; %v", h.Load().Worker(), want.Worker(), err)
		}
	}
}

func TestPoolOutlivesAMember(t *testing.T) {
	clock := newFakeClock()
	a, b := build(t, narrow, 1, WithClock(clock)), build(t, narrow, 2, WithClock(clock), WithCeiling(noon))
	p := must(PoolOf(a, b))
	_ = a.Close()
	if n, _ := drain(p.TryNext); n != 16 {
		t.Errorf("took %d IDs from the open member, want 16", n)
	}
	clock.Advance(time.Millisecond)
	wantError(t, errOf(p.Next()), ErrCeiling)
}

func TestBadPools(t *testing.T) {
	g := build(t, narrow, 1)
	for _, members := range [][]*Generator{nil, {nil}, {g, g}, {g, build(t, wide, 0)}} {
		wantError(t, errOf(PoolOf(members...)), ErrArgument)
	}
	wantError(t, errOf(NewPool(Snowflake, []int{5, 5})), ErrWorkerInUse)
	wantError(t, errOf(NewPool(Snowflake, []int{5, 1024})), ErrWorkerRange)
}
