package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

// A keyCounter is one counter on one server: a key for INCRBY, and a hash of
// state that outlives it. The hash's fields are
//
//	high        the highest value that anyone has seen; the key may not be lower
//	witness:ID  the last value reserved by the source with that witness
//	halted      present from when the key is found too low until it is put right
//	repaired    the value that an operator last gave the key
//
// An operator sets the key above every ID issued, so a source that has seen no
// more than "repaired" may go on without its witness.
type keyCounter struct {
	server *Store
	name   string
	// keys are frozen. Their braces keep them in one cluster slot.
	keys   []string
	memory witness.Memory
}

const witnessPrefix = "witness:"

func newKeyCounter(s *Store, kind, name string) *keyCounter {
	prefix := "atomicgen:{" + kind + ":" + name + "}:"
	return &keyCounter{server: s, name: name, keys: []string{prefix + "value", prefix + "state"}}
}

// luaBelow compares counts. The scripts keep them as strings throughout, because
// Lua rounds integers above 2^53.
const luaBelow = `
local function below(a, b) return #a < #b or (#a == #b and a < b) end`

// createScript sets a missing key as an operator would, so it can be a repair too.
const createScript = luaBelow + `
local start, existingOnly = unpack(ARGV)
if redis.call('GET', KEYS[1]) then return {'exists'} end
if existingOnly == 'true' then return {'missing'} end
local high = redis.call('HGET', KEYS[2], 'high')
if high and below(start, high) then return {'regressed', high} end
redis.call('SETNX', KEYS[1], start)
return {'created'}`

// reserveScript's last argument is the shard number that the caller expects, if any.
const reserveScript = luaBelow + `
local amount, seen, witness, shard = unpack(ARGV)
local function get(field) return redis.call('HGET', KEYS[2], field) end
local function set(...) redis.call('HSET', KEYS[2], ...) end

local value, high = redis.call('GET', KEYS[1]), get('high')
local setByHand = value and (not high or below(high, value) or get('halted'))
if below(high or '0', seen) then
	high = seen
	set('high', high)
end
local tooLow = (high and (not value or below(value, high))) or (value and value:sub(1, 1) == '-')
if tooLow or (shard and (not high or get('shard') ~= shard)) then
	set('halted', '1')
	return {'regressed', high or '0'}
end
if not value then return {'missing'} end
if setByHand then
	set('repaired', value)
	redis.call('HDEL', KEYS[2], 'halted')
end
if below(get(witness) or '0', seen) and below(get('repaired') or '0', seen) then
	return {'regressed', seen}
end

local sum = redis.pcall('INCRBY', KEYS[1], amount)
if type(sum) == 'table' then
	if sum.err:find('overflow') then return {'overflow'} end
	return sum
end
value = redis.call('GET', KEYS[1])
set('high', value, witness, value)
return {'ok', value}`

// add takes n values and returns the last.
func (c *keyCounter) add(ctx context.Context, n int, shard ...string) (int64, error) {
	w, err := c.memory.Load(ctx, c.witnesses)
	if err != nil {
		return 0, err
	}
	args := []string{strconv.Itoa(n), strconv.FormatInt(w.Seen, 10), witnessPrefix + w.ID}
	reply, err := c.server.run(ctx, c.server.counters, script{source: reserveScript, keys: c.keys, args: append(args, shard...)})
	switch {
	case err != nil:
		return 0, err
	case reply[0] == "missing":
		return 0, witness.ErrMissing
	case reply[0] == "regressed":
		return 0, c.regressed(reply[1])
	case reply[0] == "overflow":
		return 0, witness.Overflow(n)
	}
	last, err := strconv.ParseInt(reply[1], 10, 64)
	c.memory.Raise(last)
	return last, err
}

func (c *keyCounter) regressed(high string) error {
	return fmt.Errorf("%w: %q had reached %.20s", counter.ErrRegressed, c.keys[0], high)
}

func (c *keyCounter) witnesses(ctx context.Context) (ids []string, err error) {
	pairs, err := c.server.run(ctx, c.server.counters, script{source: listScript, keys: c.keys[1:]})
	for i := 0; i < len(pairs); i += 2 {
		if id, ok := strings.CutPrefix(pairs[i], witnessPrefix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Counter returns a counter that uses INCRBY. It fails with
// [counter.ErrMissing] until [counter.Create] has made it.
//
// If its key later vanishes or goes back, reserving fails with
// [counter.ErrRegressed] until the key is set above every ID issued. If all of
// the server's data is lost or rolled back, only a source whose reservation was
// lost can tell. It stops the rest too, unless they have already overtaken it.
func (s *Store) Counter(name string) counter.Source { return newKeyCounter(s, "counter", name) }

func (c *keyCounter) Create(ctx context.Context, first int64) (bool, error) {
	if err := witness.CheckCreation(c.name, first); err != nil {
		return false, err
	}
	args := []string{strconv.FormatInt(first-1, 10), strconv.FormatBool(c.server.existingOnly)}
	reply, err := c.server.run(ctx, c.server.counters, script{source: createScript, keys: c.keys, args: args})
	switch {
	case err != nil:
	case reply[0] == "missing":
		err = witness.ErrMayNotCreate
	case reply[0] == "regressed":
		err = c.regressed(reply[1])
	default:
		return reply[0] == "created", nil
	}
	return false, fmt.Errorf("redisstore: create counter %q: %w", c.name, err)
}

func (c *keyCounter) Reserve(ctx context.Context, n int) ([]counter.Range, error) {
	if err := witness.CheckRequest(c.name, n); err != nil {
		return nil, err
	}
	last, err := c.add(ctx, n)
	if err != nil {
		return nil, fmt.Errorf("redisstore: counter %q: %w", c.name, err)
	}
	return []counter.Range{{First: last - int64(n) + 1, Last: last}}, nil
}
