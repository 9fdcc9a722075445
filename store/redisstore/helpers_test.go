package redisstore_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

// connect returns a client with no timeouts, which a loaded machine could reach.
func connect(t *testing.T, server testenv.Redis, changes ...func(*redis.Options)) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(server.URL())
	testenv.Check(t, err)
	options.ReadTimeout = -1
	for _, change := range changes {
		change(options)
	}
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// do runs a command whose arguments have no spaces.
func do(t *testing.T, client *redis.Client, command string) {
	t.Helper()
	var args []any
	for arg := range strings.FieldsSeq(command) {
		args = append(args, arg)
	}
	testenv.Check(t, client.Do(t.Context(), args...).Err())
}

func wantRefusal(t *testing.T, store *redisstore.Store, mentions ...string) {
	t.Helper()
	_, swapErr := store.Swap(t.Context(), "ns", "refused", nil, []byte("v"))
	_, listErr := store.List(t.Context(), "ns")
	for _, err := range []error{swapErr, listErr} {
		for _, mention := range append(mentions, "AcceptDataLoss") {
			if !errors.Is(err, redisstore.ErrUnsafeServer) || !strings.Contains(err.Error(), mention) {
				t.Fatalf("got %v; want a refusal that mentions %s", err, mention)
			}
		}
	}
}
