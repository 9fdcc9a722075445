package redisstore

import (
	"context"
	"fmt"
	"strconv"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/highwater"
)

// A keyCounter is one counter on one server: a key for INCRBY, and a hash that
// outlives it. The hash's field "high" is the highest value that anyone has
// seen, so that a process that never saw the key can tell that it went back.
type keyCounter struct {
	server *server
	name   string
	// keys are frozen. Their braces keep them in one cluster slot.
	keys []string
	seen highwater.Mark
}

func newKeyCounter(s *Store, kind, name string) *keyCounter {
	prefix := "atomicgen:{" + kind + ":" + name + "}:"
	return &keyCounter{server: s.server, name: name, keys: []string{prefix + "value", prefix + "state"}}
}

// reserveScript takes an amount, the highest value that the caller has seen,
// and the shard number that it expects, if any. Values stay strings
// throughout, because Lua rounds integers above 2^53.
const reserveScript = `
local function below(a, b) return #a < #b or (#a == #b and a < b) end
local value, high = redis.call('GET', KEYS[1]), redis.call('HGET', KEYS[2], 'high')
if ARGV[2] ~= '0' and (not high or below(high, ARGV[2])) then
	high = ARGV[2]
	redis.call('HSET', KEYS[2], 'high', high)
end
if (high and (not value or below(value, high))) or (value and value:sub(1, 1) == '-')
	or (ARGV[3] and (not high or redis.call('HGET', KEYS[2], 'shard') ~= ARGV[3])) then
	return {'regressed', high or '0'}
end
local sum = redis.pcall('INCRBY', KEYS[1], ARGV[1])
if type(sum) == 'table' then
	if sum.err:find('overflow') then return {'overflow', value} end
	return sum
end
value = redis.call('GET', KEYS[1])
redis.call('HSET', KEYS[2], 'high', value)
return {'ok', value}`

// add takes n values and returns the last.
func (c *keyCounter) add(ctx context.Context, n int, shard ...string) (int64, error) {
	args := append([]string{strconv.Itoa(n), strconv.FormatInt(c.seen.Load(), 10)}, shard...)
	reply, err := c.server.run(ctx, script{reserveScript, c.keys, args})
	switch {
	case err != nil:
		return 0, err
	case reply[0] == "regressed":
		return 0, fmt.Errorf("%w: %q had reached %.20s", counter.ErrRegressed, c.keys[0], reply[1])
	case reply[0] == "overflow":
		return 0, fmt.Errorf("%w: fewer than %d IDs are left", counter.ErrOverflow, n)
	}
	last, err := strconv.ParseInt(reply[1], 10, 64)
	c.seen.Raise(last)
	return last, err
}

// Counter returns a counter that uses INCRBY. Its first use creates it, and its
// first ID is 1. If its key later vanishes or goes back, reserving fails with
// [counter.ErrRegressed] until the key is set above every ID issued. If all of
// the server's data is lost or rolled back, only a source that has seen the
// counter can tell, and it then stops the rest.
func (s *Store) Counter(name string) counter.Source { return newKeyCounter(s, "counter", name) }

func (c *keyCounter) Reserve(ctx context.Context, n int) ([]counter.Range, error) {
	if err := highwater.CheckRequest(c.name, n); err != nil {
		return nil, err
	}
	last, err := c.add(ctx, n)
	if err != nil {
		return nil, fmt.Errorf("redisstore: counter %q: %w", c.name, err)
	}
	return []counter.Range{{First: last - int64(n) + 1, Last: last}}, nil
}
