package testenv

import (
	"context"
	"testing"
)

// A Swapper is a worker.Store. That package's tests import this one.
type Swapper interface {
	Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error)
}

// WantSwap swaps the key "k" of the namespace "ns", and spells a missing value as "".
func WantSwap(t *testing.T, store Swapper, prev, next, want string) {
	t.Helper()
	var from []byte
	if prev != "" {
		from = []byte(prev)
	}
	if got, err := store.Swap(t.Context(), "ns", "k", from, []byte(next)); err != nil || string(got) != want {
		t.Fatalf("Swap(%q, %q) = %q, %v; want %q", prev, next, got, err, want)
	}
}
