//go:build !wasm

package etcdstore

import (
	"context"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/atomicgen/atomicgen/store/internal/stored"
)

// DefaultPrefix begins every key, unless [WithPrefix] gives another.
const DefaultPrefix = "atomicgen/"

// A Store is a worker.Store in etcd. It is safe for concurrent use.
type Store struct {
	client clientv3.KV
	prefix string
}

// An Option configures a [Store].
type Option func(*Store)

// WithPrefix replaces [DefaultPrefix]. The prefix is used as it is, so end it
// with a separator. Stores with different prefixes do not share worker IDs.
func WithPrefix(prefix string) Option {
	return func(s *Store) { s.prefix = prefix }
}

// New returns a store on client, usually a *clientv3.Client, which stays the
// caller's to close. It does no I/O.
func New(client clientv3.KV, opts ...Option) *Store {
	s := &Store{client: client, prefix: DefaultPrefix}
	for _, opt := range opts {
		opt(s)
	}
	return s
}

var escaper = strings.NewReplacer("%", "%25", "/", "%2F")

// keyPrefix is no prefix of another namespace's, as only its end is a slash.
func (s *Store) keyPrefix(namespace string) string {
	return s.prefix + escaper.Replace(namespace) + "/"
}

// List returns a namespace's values by key.
func (s *Store) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	prefix := s.keyPrefix(namespace)
	response, err := s.client.Get(ctx, prefix, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("etcdstore: list %q: %w", prefix, err)
	}
	values := make(map[string][]byte, len(response.Kvs))
	for _, kv := range response.Kvs {
		// A deeper key belongs to a store whose prefix lies inside this one.
		if key := string(kv.Key[len(prefix):]); !strings.Contains(key, "/") {
			values[key] = stored.Present(kv.Value)
		}
	}
	return values, nil
}

// Swap sets a key to next if its value equals prev, where a nil prev means that
// the key must not exist. It returns the value that the key has afterwards, nil
// if none.
func (s *Store) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	key = s.keyPrefix(namespace) + key
	if stored.IsRead(prev, next) {
		return s.read(ctx, key)
	}
	unchanged := clientv3.Compare(clientv3.Value(key), "=", string(prev)) // false for a missing key
	if prev == nil {
		unchanged = clientv3.Compare(clientv3.CreateRevision(key), "=", 0)
	}
	response, err := s.client.Txn(ctx).If(unchanged).Then(clientv3.OpPut(key, string(next))).Else(clientv3.OpGet(key)).Commit()
	if err != nil {
		return nil, fmt.Errorf("etcdstore: swap %q: %w", key, err)
	}
	if response.Succeeded {
		return next, nil
	}
	return valueOf((*clientv3.GetResponse)(response.Responses[0].GetResponseRange())), nil
}

// read is linearizable, as Get is by default. A transaction that holds a put would
// pass through Raft and be synced to disk, whichever of its branches ran.
func (s *Store) read(ctx context.Context, key string) ([]byte, error) {
	response, err := s.client.Get(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("etcdstore: read %q: %w", key, err)
	}
	return valueOf(response), nil
}

// valueOf returns the value in the answer for one key, or nil if the key is missing.
func valueOf(response *clientv3.GetResponse) []byte {
	if len(response.Kvs) == 0 {
		return nil
	}
	return stored.Present(response.Kvs[0].Value)
}
