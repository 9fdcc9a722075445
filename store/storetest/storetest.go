// Package storetest checks that an implementation of [worker.Store] behaves as leases
// need. If you write a store, call [Run] from one of its tests.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/atomicgen/atomicgen/worker"
)

// Run checks a store against the contract of [worker.Store], and those of
// [worker.Describer] and [worker.Local] if it has them. Each call of open
// must return a new handle on the same data, as another process would have.
// For a store that is no Describer, the subtest of that name is skipped.
// The suite leaves records behind, in namespaces with random names.
func Run(t *testing.T, open func(t *testing.T) worker.Store) {
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"Swap", suite.swap},
		{"List", suite.list},
		{"NamespacesAreData", suite.namespacesAreData},
		{"OneWinnerForEachValue", suite.oneWinner},
		{"Context", suite.context},
		{"Describer", suite.describer},
		{"Local", suite.local},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(suite{t, open(t), func() worker.Store { return open(t) }, rand.Text()})
		})
	}
}

type suite struct {
	t         *testing.T
	store     worker.Store
	open      func() worker.Store
	namespace string
}

// orNil spells a missing value as "".
func orNil(s string) []byte {
	if s == "" {
		return nil
	}
	return []byte(s)
}

func (s suite) wantSwap(namespace, key, prev, next, want string) {
	s.t.Helper()
	got, err := s.store.Swap(s.t.Context(), namespace, key, orNil(prev), []byte(next))
	if err != nil || string(got) != want || (got == nil) != (want == "") {
		s.t.Fatalf("Swap(%q, %q, %.40q, %.40q) = %.40q, %v; want %.40q", namespace, key, prev, next, got, err, want)
	}
}

func (s suite) wantList(namespace string, want map[string][]byte) {
	s.t.Helper()
	got, err := s.store.List(s.t.Context(), namespace)
	if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
		s.t.Fatalf("List(%q) = %.40q, %v; want %.40q", namespace, got, err, want)
	}
}

func (s suite) swap() {
	s.swapValues()
	s.store = s.open()
	s.wantList(s.namespace, map[string][]byte{"worker-1": []byte("d")})
}

func (s suite) swapValues() {
	awkward := `{"n":9007199254740993,"s":"é'\\$1%s"}` + "\r\n \t"
	large := strings.Repeat("x", 4096)
	for _, c := range []struct{ prev, next, want string }{
		{"a", "b", ""}, {"a", "a", ""}, // a missing key is not created by a swap from a value
		{"", "a", "a"}, {"", "b", "a"}, {"b", "c", "a"}, {"A", "c", "a"}, {"a ", "c", "a"},
		{"a", "1", "1"}, {"1.0", "c", "1"}, {"1", awkward, awkward}, {awkward, large, large}, {large, "d", "d"},
		{"e", "e", "d"}, {"d", "d", "d"}, // reads
	} {
		s.wantSwap(s.namespace, "worker-1", c.prev, c.next, c.want)
	}
}

func (s suite) list() {
	s.wantList(s.namespace, nil)
	want := map[string][]byte{}
	for i := range 150 {
		key := "worker-" + strconv.Itoa(i)
		s.wantSwap(s.namespace, key, "", key+"!", key+"!")
		want[key] = []byte(key + "!")
	}
	for _, key := range []string{"layout", "lock", "con", "tmp", "-", strings.Repeat("k", 32)} {
		s.wantSwap(s.namespace, key, "", "v", "v")
		want[key] = []byte("v")
	}
	s.wantList(s.namespace, want)
}

func (s suite) namespacesAreData() {
	id := s.namespace
	namespaces := []string{id, strings.ToLower(id), "../" + id, "/" + id, "}" + id, "{}" + id, `..\` + id}
	for _, suffix := range []string{
		"/", "/k", "/..", "/../" + id, "//", ".", " ", "0", ":k", "}", "{x}", "*", "?", "[a]", "%", "_", "%2f", "%2F",
		`\`, "'; DROP TABLE x; --", `"`, "$1", "\u00e9", "e\u0301", strings.Repeat("é", 86) + "a", strings.Repeat("é", 86) + "b",
	} {
		namespaces = append(namespaces, id+suffix)
	}
	for i, namespace := range namespaces {
		s.wantSwap(namespace, "k", "", fmt.Sprint(i), fmt.Sprint(i))
	}
	for i, namespace := range namespaces {
		s.wantList(namespace, map[string][]byte{"k": fmt.Append(nil, i)})
	}
}

// oneWinner has handles race to count upwards, from a key that does not exist.
func (s suite) oneWinner() {
	const racers, goal = 8, 60
	var winners [goal + 1]atomic.Int32
	var wg sync.WaitGroup
	for racer := range racers {
		store := s.open()
		wg.Go(func() {
			var seen []byte
			for n := 0; n < goal; {
				next := fmt.Appendf(nil, "%d by %d", n+1, racer)
				current, err := store.Swap(s.t.Context(), s.namespace, "k", seen, next)
				if bytes.Equal(current, next) {
					winners[n+1].Add(1)
				}
				before := n
				_, scanErr := fmt.Sscan(string(current), &n)
				if err != nil || scanErr != nil || n <= before {
					s.t.Errorf("Swap from %q to %q = %q, %v", seen, next, current, err)
					return
				}
				seen = current
			}
		})
	}
	wg.Wait()
	for n := 1; n <= goal; n++ {
		if got := winners[n].Load(); got != 1 {
			s.t.Errorf("%d swaps to %d succeeded", got, n)
		}
	}
}

func (s suite) context() {
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	if _, err := s.store.List(ctx, s.namespace); err == nil {
		s.t.Error("List ignored its context")
	}
	if _, err := s.store.Swap(ctx, s.namespace, "k", nil, []byte("v")); err == nil {
		s.t.Error("Swap ignored its context")
	}
}

// A described store makes its swaps through DescribedSwap, and checks each description.
type described struct {
	worker.Store
	t    *testing.T
	want string
}

func (d described) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	before := time.Now()
	current, server, err := d.Store.(worker.Describer).DescribedSwap(ctx, namespace, key, prev, next)
	if err != nil {
		return nil, err
	}
	if server.History != d.want {
		d.t.Errorf("the history of an intact server went from %q to %q", d.want, server.History)
	}
	// The margin allows for a server on another machine, but not for a time zone.
	if t := server.Time; !t.IsZero() && (t.Before(before.Add(-time.Minute)) || time.Until(t) > time.Minute) {
		d.t.Errorf("at %v, the server's time is %v", before, t)
	}
	return current, nil
}

func (s suite) describer() {
	describer, ok := s.store.(worker.Describer)
	if !ok {
		s.t.Skipf("%T is no worker.Describer, so leases will not see its server fail over; a wrapper must pass DescribedSwap on", s.store)
	}
	s.wantSwap(s.namespace, "layout", "", "v", "v") // a namespace's first record may start its history
	_, server, err := describer.DescribedSwap(s.t.Context(), s.namespace, "layout", nil, []byte("v"))
	if err != nil || len(server.History) > 200 || !utf8.ValidString(server.History) {
		s.t.Fatalf("DescribedSwap gave the history %q, %v", server.History, err)
	}
	s.store = described{s.open(), s.t, server.History}
	s.wantSwap(s.namespace, "history", "", "a", "a")
	s.swapValues()
	s.context()
}

func (s suite) local() {
	if local, ok := s.store.(worker.Local); ok && (local.LookEvery() < 0 || local.LookEvery() > time.Second) {
		s.t.Errorf("LookEvery = %v; want 0 to 1s", local.LookEvery())
	}
}
