// Package historytest lets a test check when the history that a [worker.Describer]
// reports changes, and when it stays the same.
package historytest

import (
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// Read describes the server that has the namespace "ns", once it answers.
func Read(t *testing.T, store worker.Describer) (server worker.Server) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		_, server, err = store.DescribedSwap(t.Context(), "ns", "k", []byte("read"), []byte("read"))
		return err
	})
	return server
}

// A Log holds the histories that a test has seen.
type Log struct {
	seen map[string]bool
	last string
}

// WantNew checks that the store has a history that it has never had before.
func (l *Log) WantNew(t *testing.T, store worker.Describer, after string) {
	t.Helper()
	server := Read(t, store)
	if server.History == "" || l.seen[server.History] || server.Time.IsZero() {
		t.Errorf("after %s the server is %+v; want a time, and a history not in %v", after, server, l.seen)
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[server.History], l.last = true, server.History
}

// WantSame checks that the history is as WantNew last found it.
func (l *Log) WantSame(t *testing.T, store worker.Describer, when string) {
	t.Helper()
	if got := Read(t, store).History; got != l.last {
		t.Errorf("%s the history is %q; want %q", when, got, l.last)
	}
}
