package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

// An extent is what each open shard stores about the whole counter.
type extent struct {
	shards int   // 0 until the shard is open
	start  int64 // the value with which a shard opens
}

// identityScript proposes a shard number, if given one, and then, if given an
// extent too, opens the shard. It returns the number, -1 if there is none, and
// the extent. A shard that is known to have passed the start gets no value.
const identityScript = luaBelow + `
local number, shards, start = unpack(ARGV)
local function get(field) return redis.call('HGET', KEYS[2], field) end

if number then redis.call('HSETNX', KEYS[2], 'shard', number) end
if shards and tonumber(shards) > tonumber(get('shards') or '0') then
	redis.call('HSET', KEYS[2], 'shards', shards, 'start', start)
	redis.call('HSETNX', KEYS[2], 'high', '0')
	if not below(start, get('high')) then redis.call('SETNX', KEYS[1], start) end
end
return {get('shard') or '-1', get('shards') or '0', get('start') or '0'}`

func (s *shard) identity(ctx context.Context, args ...string) (number int, e extent, err error) {
	ctx, cancel := context.WithTimeout(ctx, shardTimeout)
	defer cancel()
	reply, err := s.server.run(ctx, s.server.counters, script{source: identityScript, keys: s.keys, args: args})
	if err != nil {
		return 0, extent{}, err
	}
	number, numberErr := strconv.Atoi(reply[0])
	shards, shardsErr := strconv.Atoi(reply[1])
	start, startErr := strconv.ParseInt(reply[2], 10, 64)
	if errors.Join(numberErr, shardsErr, startErr) != nil || number < -1 || number >= maxShards || number < 0 && shards > 0 {
		return 0, extent{}, fmt.Errorf("%w: its fields shard, shards and start are %.20q", counter.ErrRegressed, reply)
	}
	return number, extent{shards, start}, nil
}

// identify learns a shard's number, first numbering a server that has been added.
func (c *sharded) identify(ctx context.Context, s *shard) error {
	number, e, err := s.identity(ctx)
	if err == nil && e.shards == 0 {
		if err := c.addServers(ctx); err != nil {
			return err
		}
		number, _, err = s.identity(ctx)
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

// survey returns the most that any server knows of the counter, along with an
// error if some did not answer.
func (c *sharded) survey(ctx context.Context) (known extent, failure error) {
	for _, s := range c.shards {
		_, e, err := s.identity(ctx)
		if err != nil {
			failure = fmt.Errorf("every server must be up to number a new one: %w", err)
		}
		known = extent{max(known.shards, e.shards), max(known.start, e.start)}
	}
	return known, failure
}

// addServers numbers the new servers of a counter that exists.
func (c *sharded) addServers(ctx context.Context) error {
	known, err := c.survey(ctx)
	if err != nil {
		return err
	}
	if known.shards == 0 {
		return witness.Missing()
	}
	return c.numberServers(ctx, known)
}

// numberServers numbers the servers that have no number. None opens until all have
// been seen to differ, so processes that race here can conflict but not duplicate.
//
// The numbers are read after the survey that gave known, so they include those of
// every shard that it counted, even while another process is at work here.
func (c *sharded) numberServers(ctx context.Context, known extent) error {
	numbers := make([]int, len(c.shards))
	var open, unopened []int
	for i, s := range c.shards {
		number, e, err := s.identity(ctx)
		if err != nil {
			return err
		}
		numbers[i] = number
		if e.shards > 0 {
			open = append(open, i)
		} else {
			unopened = append(unopened, i)
		}
	}
	// An empty server is new only if no shard that once existed is missing.
	for number := range known.shards {
		if !slices.Contains(numbers, number) {
			return fmt.Errorf("%w: no server in the list is shard %d; see ShardedCounter to restore it", counter.ErrRegressed, number)
		}
	}
	for i, s := range c.shards {
		free := 0
		for slices.Contains(numbers, free) {
			free++
		}
		number, _, err := s.identity(ctx, strconv.Itoa(free))
		if err != nil {
			return err
		}
		numbers[i] = number
		if slices.Contains(numbers[:i], number) {
			return fmt.Errorf("%w, %d", ErrShardConflict, number)
		}
	}
	// The open shards learn of a new one before it issues anything, so that if
	// it is ever emptied they will not let it be numbered afresh.
	shards, start := strconv.Itoa(slices.Max(numbers)+1), strconv.FormatInt(known.start, 10)
	for _, i := range append(open, unopened...) {
		if _, _, err := c.shards[i].identity(ctx, strconv.Itoa(numbers[i]), shards, start); err != nil {
			return err
		}
	}
	return nil
}
