package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/internal/sysclock"
	"github.com/atomicgen/atomicgen/store/internal/highwater"
)

// ErrShardConflict reports two entries of a sharded counter with one shard
// number, as when a server is listed twice. Match it with [errors.Is].
var ErrShardConflict = errors.New("two servers have the same shard number")

const (
	shardShift = 53
	maxShards  = 1 << (63 - shardShift)
	// shardTimeout leaves a reservation time to try other shards, and
	// shardRest keeps a dead one from delaying every reservation.
	shardTimeout = 2 * time.Second
	shardRest    = 5 * time.Second
)

type shard struct {
	*tally
	number  atomic.Int64 // -1 until known
	resting atomic.Int64 // the monotonic time until which it is tried last
}

type sharded struct {
	name   string
	shards []*shard
	turn   atomic.Uint32
}

// ShardedCounter returns a counter spread over independent servers, whose IDs
// are shard<<53 | counter. It takes them in turn, and carries on while any is up.
// It is unrelated to a [Store.Counter] of the same name.
//
// Each server stores its own shard number, so the order of the list does not
// matter. Servers are numbered at first use, or when added to the list, and all
// must be up for that. Every list must include the servers already numbered.
// A shard whose data has vanished is never renumbered: its turn gives
// [counter.ErrRegressed]. To restore shard N of K, with V above every counter
// that it issued (the low 53 bits):
//
//	SET atomicgen:{shard:NAME}:value V
//	HSET atomicgen:{shard:NAME}:state shard N shards K high V
func ShardedCounter(name string, servers ...*Store) (counter.Source, error) {
	if len(servers) == 0 || len(servers) > maxShards || slices.Contains(servers, nil) {
		return nil, fmt.Errorf("%w: a sharded counter needs 1 to %d stores, none nil", atomicgen.ErrArgument, maxShards)
	}
	c := &sharded{name: name}
	for _, s := range servers {
		c.shards = append(c.shards, &shard{tally: newTally(s, "shard", name)})
		c.shards[len(c.shards)-1].number.Store(-1)
	}
	return c, highwater.CheckRequest(name, 1)
}

func (c *sharded) Reserve(ctx context.Context, n int) ([]counter.Range, error) {
	if err := highwater.CheckRequest(c.name, n); err != nil {
		return nil, err
	}
	start, now := int(c.turn.Add(1)%uint32(len(c.shards))), int64(sysclock.Clock{}.Monotonic())
	var fresh, resting []*shard
	for _, s := range slices.Concat(c.shards[start:], c.shards[:start]) {
		if s.resting.Load() > now {
			resting = append(resting, s)
		} else {
			fresh = append(fresh, s)
		}
	}
	var failures error
	for _, s := range append(fresh, resting...) {
		r, err := c.reserveFrom(ctx, s, n)
		if err == nil {
			s.resting.Store(0)
			return []counter.Range{r}, nil
		}
		s.resting.Store(int64(sysclock.Clock{}.Monotonic() + shardRest))
		failures = errors.Join(failures, fmt.Errorf("server %d of the list: %w", slices.Index(c.shards, s)+1, err))
		// An outage is passed over. Damage must be heard of, though the next call will avoid it.
		if errors.Is(err, counter.ErrRegressed) || errors.Is(err, ErrShardConflict) || ctx.Err() != nil {
			break
		}
	}
	return nil, fmt.Errorf("redisstore: sharded counter %q: %w", c.name, failures)
}

func (c *sharded) reserveFrom(ctx context.Context, s *shard, n int) (counter.Range, error) {
	if s.number.Load() < 0 {
		if err := c.identify(ctx, s); err != nil {
			return counter.Range{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, shardTimeout)
	defer cancel()
	number := s.number.Load()
	last, err := s.add(ctx, n, strconv.FormatInt(number, 10))
	if err == nil && last >= 1<<shardShift {
		err = fmt.Errorf("%w: shard %d has reached 2^53", counter.ErrOverflow, number)
	}
	return counter.Range{First: number<<shardShift + last - int64(n) + 1, Last: number<<shardShift + last}, err
}

// identityScript proposes a shard number, if given one, and then, if given the
// count of shards too, opens the counter. It returns the number, -1 if there is
// none, and the count, which is 0 until the counter is open.
const identityScript = `
if ARGV[1] then redis.call('HSETNX', KEYS[2], 'shard', ARGV[1]) end
local count = tonumber(redis.call('HGET', KEYS[2], 'shards') or '0')
if ARGV[2] and tonumber(ARGV[2]) > count then
	count = tonumber(ARGV[2])
	redis.call('HSET', KEYS[2], 'shards', count)
	if redis.call('HSETNX', KEYS[2], 'high', '0') == 1 then redis.call('SETNX', KEYS[1], '0') end
end
return {redis.call('HGET', KEYS[2], 'shard') or '-1', tostring(count)}`

func (s *shard) identity(ctx context.Context, args ...int) (number, count int, err error) {
	ctx, cancel := context.WithTimeout(ctx, shardTimeout)
	defer cancel()
	sc := script{source: identityScript, keys: s.keys}
	for _, arg := range args {
		sc.args = append(sc.args, strconv.Itoa(arg))
	}
	reply, err := s.server.run(ctx, sc)
	if err != nil {
		return 0, 0, err
	}
	number, err = strconv.Atoi(reply[0])
	count, _ = strconv.Atoi(reply[1]) // the script made it from a number
	if err != nil || number < -1 || number >= maxShards || number < 0 && count > 0 {
		return 0, 0, fmt.Errorf("%w: its shard number is %.20q", counter.ErrRegressed, reply[0])
	}
	return number, count, nil
}

// identify learns a shard's number, numbering the servers first if need be.
func (c *sharded) identify(ctx context.Context, s *shard) error {
	number, count, err := s.identity(ctx)
	if err == nil && count == 0 {
		if err = c.enrol(ctx); err == nil {
			number, _, err = s.identity(ctx)
		}
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.shards, func(other *shard) bool { return other != s && other.number.Load() == int64(number) }) {
		return fmt.Errorf("%w, %d", ErrShardConflict, number)
	}
	s.number.Store(int64(number))
	return nil
}

// enrol numbers the servers that have no number. None opens until all have been
// seen to differ, so processes that race here can conflict but not duplicate.
func (c *sharded) enrol(ctx context.Context) error {
	numbers, known := make([]int, len(c.shards)), 0
	var open, unopened []int
	for i, s := range c.shards {
		number, count, err := s.identity(ctx)
		if err != nil {
			return fmt.Errorf("every server must be up to number a new one: %w", err)
		}
		numbers[i], known = number, max(known, count)
		if count > 0 {
			open = append(open, i)
		} else {
			unopened = append(unopened, i)
		}
	}
	// An empty server is new only if no shard that once existed is missing.
	for number := range known {
		if !slices.Contains(numbers, number) {
			return fmt.Errorf("%w: no server in the list is shard %d; see ShardedCounter to restore it", counter.ErrRegressed, number)
		}
	}
	for i, s := range c.shards {
		free := 0
		for slices.Contains(numbers, free) {
			free++
		}
		number, _, err := s.identity(ctx, free)
		if err != nil {
			return err
		}
		if numbers[i] = number; slices.Contains(numbers[:i], number) {
			return fmt.Errorf("%w, %d", ErrShardConflict, number)
		}
	}
	// The open shards learn of a new one before it issues anything, so that if
	// it is ever emptied they will not let it be numbered afresh.
	for _, i := range append(open, unopened...) {
		if _, _, err := c.shards[i].identity(ctx, numbers[i], slices.Max(numbers)+1); err != nil {
			return err
		}
	}
	return nil
}
