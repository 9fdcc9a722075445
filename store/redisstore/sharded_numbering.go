package redisstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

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
		if err := c.numberServers(ctx); err != nil {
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

// numberServers numbers the servers that have no number. None opens until all have
// been seen to differ, so processes that race here can conflict but not duplicate.
func (c *sharded) numberServers(ctx context.Context) error {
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
	if known == 0 && slices.ContainsFunc(c.shards, func(s *shard) bool { return s.server.existingOnly }) {
		return witness.ErrMissing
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
		numbers[i] = number
		if slices.Contains(numbers[:i], number) {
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
