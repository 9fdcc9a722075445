package dedicated

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

const shared = 0

// A network numbers its connections from 1, in the order in which they were dialled.
type network struct {
	*testing.T
	conn *Conn[int]

	mu           sync.Mutex
	dialTime     time.Duration
	refuse       bool
	dials        int
	dead, silent map[int]bool
	closed       []int
}

func inNetwork(t *testing.T, test func(*network)) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{T: t, dead: map[int]bool{}, silent: map[int]bool{}}
		n.conn = New(Driver[int]{Shared: shared, Dial: n.dial, Close: func(conn int) {
			n.change(func() { n.closed = append(n.closed, conn) })
		}})
		defer n.conn.CloseIfIdle()
		test(n)
	})
}

func (n *network) change(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

func (n *network) dial(ctx context.Context) (int, error) {
	n.mu.Lock()
	n.dials++
	conn, refuse, dialTime := n.dials, n.refuse, n.dialTime
	n.mu.Unlock()
	if refuse {
		return 0, errors.New("too many connections")
	}
	select {
	case <-time.After(dialTime):
		return conn, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// call is a lease's. It returns the last connection that it tried.
func (n *network) call() (used int, err error) {
	ctx, cancel := context.WithTimeout(n.Context(), 2*time.Second)
	defer cancel()
	err = n.conn.Use(ctx, func(ctx context.Context, conn int) (bool, error) {
		used = conn
		if n.dead[conn] {
			return true, errors.New("connection reset")
		}
		if n.silent[conn] {
			<-ctx.Done()
		}
		return false, ctx.Err()
	})
	synctest.Wait()
	return used, err
}

func (n *network) want(conn int) {
	n.Helper()
	if used, err := n.call(); used != conn || err != nil {
		n.Fatalf("the call used connection %d, %v; want %d", used, err, conn)
	}
}

func (n *network) wantTimeout() error {
	n.Helper()
	used, err := n.call()
	if !errors.Is(err, context.DeadlineExceeded) {
		n.Fatalf("the call used connection %d, %v; want a timeout", used, err)
	}
	return err
}

func (n *network) wantClosed(conns ...int) {
	n.Helper()
	synctest.Wait()
	n.change(func() {
		if !slices.Equal(n.closed, conns) {
			n.Errorf("closed %v; want %v", n.closed, conns)
		}
	})
}

func TestKeepsItsConnectionUntilItFailsOrIsIdle(t *testing.T) {
	inNetwork(t, func(n *network) {
		for range 3600 {
			n.want(1)
			time.Sleep(time.Second)
		}
		n.dead[1] = true
		n.want(2)
		n.silent[2] = true
		_ = n.wantTimeout()
		n.want(3)
		time.Sleep(linger)
		n.wantClosed(1, 2, 3)
		n.want(4)
		n.conn.CloseIfIdle()
		n.wantClosed(1, 2, 3, 4)
		n.want(5)
	})
}

func TestBacksOffWhileBorrowingWorks(t *testing.T) {
	for name, fault := range map[string]func(*network){
		"refused":      func(n *network) { n.refuse = true },
		"hanging":      func(n *network) { n.dialTime = time.Hour },
		"dead at once": func(n *network) { n.dead = map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true} },
	} {
		t.Run(name, func(t *testing.T) {
			inNetwork(t, func(n *network) {
				fault(n)
				for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(100 * time.Millisecond) {
					n.want(shared)
				}
				n.change(func() {
					if n.dials < 3 || n.dials > 7 {
						n.Errorf("%d dials in a minute", n.dials)
					}
					n.refuse, n.dialTime, n.dead = false, 0, nil
				})
				time.Sleep(longestPause)
				n.want(n.dials + 1)
			})
		})
	}
}

func TestDialsAtOnceWhenBorrowingFails(t *testing.T) {
	inNetwork(t, func(n *network) {
		n.refuse = true
		for range 40 {
			n.want(shared)
			time.Sleep(time.Second)
		}
		n.silent[shared] = true
		if err := n.wantTimeout(); !strings.Contains(err.Error(), "too many connections") {
			n.Errorf("the error does not say why the call borrowed: %v", err)
		}
		n.refuse, n.dialTime = false, time.Hour
		_ = n.wantTimeout()
		n.dialTime = 0
		n.want(n.dials + 1)
	})
}

func TestSlowDialOvertakesASilentPool(t *testing.T) {
	inNetwork(t, func(n *network) {
		n.dialTime, n.silent[shared] = 2*patience, true
		n.want(1)
	})
}

func TestSlowDialIsLeftToALaterCall(t *testing.T) {
	inNetwork(t, func(n *network) {
		n.dialTime = 5 * time.Second
		for range 5 {
			n.want(shared)
			time.Sleep(time.Second)
		}
		n.want(1)
	})
}

func TestWaitingForATurnEndsWithTheContext(t *testing.T) {
	inNetwork(t, func(n *network) {
		go func() {
			_ = n.conn.Use(n.Context(), func(context.Context, int) (bool, error) {
				time.Sleep(3 * time.Second)
				return false, nil
			})
		}()
		synctest.Wait()
		_ = n.wantTimeout()
		time.Sleep(time.Second)
		n.want(1)
	})
}

func TestRegistrySharesByPoolAndPurposeUntilUnused(t *testing.T) {
	var r Registry[string, int]
	conn := func(pool string, purpose Purpose) *Conn[int] { return r.Conn(pool, purpose, Driver[int]{}) }
	kept := conn("a", Records)
	if conn("a", Counters) == kept || conn("b", Records) == kept {
		t.Error("another purpose or another pool has the same connection")
	}
	testenv.Eventually(t, func() error {
		runtime.GC()
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.conns) != 1 {
			return fmt.Errorf("it has %d connections, of which one is in use", len(r.conns))
		}
		return nil
	})
	if conn("a", Records) != kept {
		t.Error("a second store on the pool has another connection")
	}
}
