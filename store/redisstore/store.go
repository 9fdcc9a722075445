package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
	"github.com/atomicgen/atomicgen/store/internal/stored"
	"github.com/atomicgen/atomicgen/worker"
)

// A Store is a [worker.Store] in Redis. It is safe for concurrent use.
type Store struct {
	shared                       redis.UniversalClient
	records, counters            *conn
	acceptDataLoss, existingOnly bool
	// foundSafe is the verdict of the last check. Until it is true, a check comes
	// before the script, so that nothing is written to a server that is refused.
	foundSafe atomic.Bool
}

var _ worker.Describer = (*Store)(nil)

// An Option configures a [Store].
type Option func(*Store)

// AcceptDataLoss uses the server without checking its settings. Leases then treat
// a crash as they do a failover. If the server also hides its history, as it does
// from a user without +info, every holder needs [worker.WithLossyStore].
func AcceptDataLoss() Option { return func(s *Store) { s.acceptDataLoss = true } }

// ExistingCountersOnly forbids counter.Create to make a counter: a missing one
// gives counter.ErrMissing. It suits a program whose start-up code creates its
// counters everywhere but in production. A [ShardedCounter] that exists may
// still gain servers.
func ExistingCountersOnly() Option { return func(s *Store) { s.existingOnly = true } }

// New returns a store on client, which stays the caller's to close. It does no
// I/O, so an unsafe server is refused by the first call.
func New(client redis.UniversalClient, opts ...Option) *Store {
	s := &Store{shared: client, records: newConn(client, dedicated.Records), counters: newConn(client, dedicated.Counters)}
	for _, opt := range opts {
		opt(s)
	}
	return s
}

// CloseIdleConnections closes the store's own connections, which otherwise close 3 s
// after their last call. It leaves the client open. A later call connects again.
func (s *Store) CloseIdleConnections() {
	s.records.CloseIfIdle()
	s.counters.CloseIfIdle()
}

// recordsPrefix is frozen: releases that differed in it would not coordinate.
// Nothing follows the namespace, so it needs no escaping.
const recordsPrefix = "atomicgen:records:"

// listScript is a script so that no client routes it to a replica.
const listScript = `return redis.call('HGETALL', KEYS[1])`

// swapScript takes a field, its next value and, unless it must be missing, its
// previous one. It leaves the field's value, if any, in current. The HDEL removes
// nothing, but a replica refuses it, and so cannot answer with a stale value.
const swapScript = `
local current = redis.call('HGET', KEYS[1], ARGV[1]) or nil
if current == ARGV[3] and current ~= ARGV[2] then
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
	current = ARGV[2]
else
	redis.call('HDEL', KEYS[1], '')
end
`

// describeScript follows swapScript. It returns the history and the time in
// seconds, each empty if the server will not say, and then the value.
//
// run_id changes at a restart, and master_replid2 at each promotion. master_replid
// would do for both, but also changes whenever a lone master gains a replica or
// is backed up with redis-cli --rdb, and again an hour after that.
const describeScript = `
local function info(section, field)
	local allowed, text = pcall(redis.call, 'INFO', section)
	return allowed and text:match('\n' .. field .. ':(%x+)')
end
local run = info('server', 'run_id')
local promotion = run and info('replication', 'master_replid2')
local allowed, time = pcall(redis.call, 'TIME')
return {promotion and run .. ' ' .. promotion or '', allowed and time[1] or '', current}`

// List implements [worker.Store].
func (s *Store) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	pairs, err := s.run(ctx, s.records, script{source: listScript, keys: []string{recordsPrefix + namespace}})
	if err != nil {
		return nil, fmt.Errorf("redisstore: list %q: %w", namespace, err)
	}
	values := make(map[string][]byte, len(pairs)/2)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		values[pairs[0]] = []byte(pairs[1])
	}
	return values, nil
}

// Swap implements [worker.Store].
func (s *Store) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	reply, err := s.swap(ctx, `return {current}`, namespace, key, prev, next)
	return firstValue(reply), err
}

// DescribedSwap implements [worker.Describer]. The history needs +info and the
// time +time, and each is empty for a user without.
func (s *Store) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	reply, err := s.swap(ctx, describeScript, namespace, key, prev, next)
	if err != nil {
		return nil, worker.Server{}, err
	}
	server := worker.Server{History: reply[0]}
	if seconds, err := strconv.ParseInt(reply[1], 10, 64); err == nil {
		server.Time = time.Unix(seconds, 0)
	}
	return firstValue(reply[2:]), server, nil
}

// swap runs swapScript, followed by an ending that returns the reply.
func (s *Store) swap(ctx context.Context, ending, namespace, key string, prev, next []byte) ([]string, error) {
	args := []string{key, string(next)}
	if prev != nil {
		args = append(args, string(prev))
	}
	reply, err := s.run(ctx, s.records, script{
		source: swapScript + ending, keys: []string{recordsPrefix + namespace}, args: args, isRead: stored.IsRead(prev, next),
	})
	if err != nil {
		return nil, fmt.Errorf("redisstore: swap %s in %q: %w", key, namespace, err)
	}
	return reply, nil
}

func firstValue(reply []string) []byte {
	if len(reply) == 0 {
		return nil
	}
	return []byte(reply[0])
}
