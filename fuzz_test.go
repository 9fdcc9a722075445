package atomicgen

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

// fuzzed has short ticks, since a caller that waits for one really sleeps.
var fuzzed = mustLayout("time=45,worker=4,seq=4,tick=100us,epoch=2023-01-01T00:00:00Z")

// fuzzOptions turns the low bits of a byte into options.
func fuzzOptions(flags byte) []Option {
	opts := []Option{WithCeiling(noon.Add(time.Minute))}
	for bit, opt := range []Option{WithBorrow(3 * fuzzed.Tick()), WithStrictClock(), WithSpread(), WithCoarseClock()} {
		if flags>>bit&1 != 0 {
			opts = append(opts, opt)
		}
	}
	return opts
}

// fuzzDuration turns a byte into anything from a microsecond to nine hours.
func fuzzDuration(b byte) time.Duration { return time.Microsecond<<(b%36) + time.Duration(b) }

// FuzzGenerator runs three callers at once, while the input moves the clock and
// the counter and decides when the writer runs. Its first byte picks the
// options, and whether the counter is the CPU's, which runs the assembly.
func FuzzGenerator(f *testing.F) {
	for flags := range byte(32) {
		f.Add([]byte{flags, 0, 9, 4, 7, 1, 9, 2, 40, 7, 3, 0, 30, 5, 20, 2, 17, 8, 12, 0, 5, 6, 21, 9, 30, 1, 3, 4, 8, 3, 0, 0, 1})
		f.Add([]byte{flags, 0, 9, 7, 0, 6, 33, 7, 0, 0, 4, 2, 4, 1, 4})
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		if len(script) == 0 || len(script) > 200 {
			return
		}
		m := newMachine(t, 3)
		native := assembly && script[0]&16 != 0
		if native {
			startSystem(func(h *clock.Hardware) {
				m.install(h)
				h.Counter, h.Native = readCounter, true
			})
		}
		g := build(t, fuzzed, 5, fuzzOptions(script[0])...)
		c := &callers{t: t, g: g}
		c.highest.Store(-1)

		var calls [3]chan [2]byte
		var running sync.WaitGroup
		for i := range calls {
			calls[i] = make(chan [2]byte, len(script))
			running.Go(func() {
				for call := range calls[i] {
					c.call(call[0], call[1])
					c.pending.Add(-1)
				}
			})
		}

		ceiling := noon.Add(time.Minute)
		for i := 1; i+1 < len(script); i += 2 {
			op, arg := script[i]%10, script[i+1]
			switch d := fuzzDuration(arg); op {
			case 0, 1, 2, 3:
				for _, caller := range calls[:1+arg%3] {
					c.pending.Add(1)
					caller <- [2]byte{op, arg}
				}
			case 4:
				m.pass(d)
			case 5:
				m.Step(-d)
			case 6:
				m.Step(d)
			case 7:
				m.renew()
			case 8:
				m.jump(d - time.Millisecond)
			case 9:
				g.RaiseCeiling(m.now().Add(d))
				ceiling = slices.MaxFunc([]time.Time{ceiling, m.now().Add(d)}, time.Time.Compare)
			}
			// The CPU's counter cannot be moved, so move what it is taken to mean.
			if native && op >= 7 {
				setAnchor(readCounter(), system.Read(), float64(1+arg)/64)
			}
			runtime.Gosched()
		}
		for _, caller := range calls {
			close(caller)
		}
		for c.pending.Load() > 0 {
			m.advance(10 * time.Millisecond)
			runtime.Gosched()
		}
		running.Wait()
		c.check(ceiling)
	})
}

// callers record what concurrent calls on a generator got.
type callers struct {
	t       *testing.T
	g       *Generator
	pending atomic.Int64
	highest atomic.Int64 // of the calls that have returned
	closed  atomic.Bool  // a Close has returned

	mu  sync.Mutex
	ids []ID
}

func (c *callers) call(op, arg byte) {
	if op == 3 {
		if arg == 0 {
			_ = c.g.Close()
			c.closed.Store(true)
		}
		c.g.Stats()
		return
	}
	before, wasClosed := ID(c.highest.Load()), c.closed.Load()
	ids, n := make([]ID, 1+arg%40), 0
	var err error
	if op == 2 {
		n, err = c.g.Fill(ids)
	}
	for next := []func() (ID, error){c.g.Next, c.g.TryNext}[op%2]; n < len(ids) && err == nil; {
		ids[n], err = next()
		if err == nil {
			n++
		}
	}

	expected := []error{nil, ErrClosed, ErrCeiling, ErrBeforeEpoch}
	if op == 1 {
		expected = append(expected, ErrTickFull)
	}
	if c.g.strict {
		expected = append(expected, ErrClockBackwards)
	}
	if !slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) || wasClosed && (n > 0 || !errors.Is(err, ErrClosed)) {
		c.t.Errorf("call %d got %d IDs and %v; closed: %v", op, n, err, wasClosed)
	}
	if ids = ids[:n]; n > 0 {
		if ids[0] <= before || !slices.IsSorted(ids) {
			c.t.Errorf("call %d got %d after %d", op, ids, before)
		}
		raise(&c.highest, int64(ids[n-1]))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids = append(c.ids, ids...)
}

func (c *callers) check(ceiling time.Time) {
	slices.Sort(c.ids)
	for i, id := range c.ids {
		if p := fuzzed.Decompose(id); p.Worker != 5 || p.Time.After(ceiling) || i > 0 && id == c.ids[i-1] {
			c.t.Fatalf("%+v is repeated, or out of bounds", p)
		}
	}
	last, ok := c.g.Last()
	if issued := c.g.Stats().Issued; issued != uint64(len(c.ids)) || ok != (issued > 0) || ok && last != c.ids[issued-1] {
		c.t.Fatalf("Issued = %d of %d, and Last = %d", issued, len(c.ids), last)
	}
}

// FuzzOneCaller checks each result, its time included, against a model that
// knows only the last ID, the ceiling and the wall clock.
func FuzzOneCaller(f *testing.F) {
	f.Add([]byte{0, 0, 0, 1, 40, 2, 10, 0, 0, 3, 20, 0, 0, 2, 12, 1, 9})
	f.Add([]byte{1, 1, 200, 4, 30, 0, 0, 5, 31, 0, 0, 3, 31, 0, 0, 2, 20, 0, 0, 6, 0, 0, 0})
	f.Add([]byte{2, 0, 0, 3, 13, 0, 0, 3, 12, 0, 0, 2, 15, 0, 0})
	f.Add([]byte{20, 0, 0, 2, 10, 0, 0, 2, 11, 0, 0, 2, 12, 0, 0, 7, 3, 2, 9, 1, 99, 2, 20, 0, 0})
	f.Fuzz(func(t *testing.T, script []byte) {
		if len(script) == 0 {
			return
		}
		m := &model{machine: newMachine(t, 3), t: t, last: -1, estimates: script[0]&16 != 0}
		opts := fuzzOptions(script[0] & 7)
		if !m.estimates {
			opts = append(opts, WithClock(m))
		}
		m.g = build(t, fuzzed, 5, opts...)
		m.ceiling = m.tickIn(time.Minute)
		for script = script[1:]; len(script) >= 2; script = script[2:] {
			m.do(script[0]%8, script[1])
		}
		if got := m.g.Stats().Issued; got != m.issued {
			t.Fatalf("Issued = %d, want %d", got, m.issued)
		}
	})
}

type model struct {
	*machine
	t         *testing.T
	g         *Generator
	estimates bool // g uses the process's clock

	ceiling int64
	last    ID
	issued  uint64
	stepped bool // ID time may differ from wall time
	closed  bool
}

func (m *model) tickIn(d time.Duration) int64 { return fuzzed.tickAt(m.now().Add(d).UnixMicro()) }

func (m *model) do(op, arg byte) {
	switch d := fuzzDuration(arg); op {
	case 0:
		id, err := m.g.TryNext()
		m.check(1, run{first: id, n: 1}, err)
	case 1:
		r, err := m.g.reserve(request{want: int64(arg) + 1}) // one round of Fill
		m.check(int64(arg)+1, r, err)
	case 2:
		m.advance(d)
	case 3:
		m.Step(-d)
		m.stepped = true
	case 4:
		m.Step(d)
		m.stepped = m.stepped || m.estimates
	case 5:
		m.g.RaiseCeiling(m.now().Add(d))
		m.ceiling = max(m.ceiling, m.tickIn(d))
	case 6:
		if arg == 0 {
			m.closed = m.g.Close() == nil
		}
	case 7:
		m.jump(d - time.Millisecond)
		m.stepped = m.stepped || m.estimates
	}
}

func (m *model) check(want int64, r run, err error) {
	now, lastTick, full := m.tickIn(0), int64(m.last>>8), m.last&15 == 15
	var allowed bool
	switch first, tick := r.first, int64(r.first>>8); {
	case m.closed:
		allowed = errors.Is(err, ErrClosed)
	case errors.Is(err, ErrTickFull):
		allowed = full && now <= lastTick
	case errors.Is(err, ErrCeiling):
		allowed = now > m.ceiling || m.stepped && lastTick == m.ceiling
	case errors.Is(err, ErrClockBackwards):
		allowed = m.g.strict && m.stepped && now <= lastTick
	case err != nil:
		allowed = errors.Is(err, ErrBeforeEpoch) && now < 0
	default:
		last := first + ID(r.n-1)
		allowed = first > m.last && first>>4&15 == 5 && last>>4 == first>>4 && tick <= m.ceiling &&
			r.n == min(want, int64(16-first&15)) &&
			(first == m.last+1 || tick > lastTick && (m.g.spread != 0 || first&15 == 0)) &&
			(m.stepped || tick == max(now, lastTick) || full && tick == lastTick+1 && tick <= now+m.g.borrow) &&
			(m.estimates || tick >= now)
		m.last, m.issued = last, m.issued+uint64(r.n)
	}
	if !allowed {
		m.t.Fatalf("at tick %d after tick %d: got %+v, %v", now, lastTick, r, err)
	}
}

// fuzzCodec checks two values and arbitrary text against math/big, on the
// assembly and on the portable code, and each kernel against its portable version.
func fuzzCodec(f *testing.F, forms []form) {
	for _, form := range forms {
		for _, u := range []uint128{{}, {1 << 40, 1 << 62}, {1<<64 - 1, 1<<64 - 1}} {
			f.Add(u.hi, u.lo, u.lo, u.hi, form.slowFormat(form.fit(u.big())))
		}
	}
	f.Fuzz(func(t *testing.T, aHi, aLo, bHi, bLo uint64, text string) {
		value := uint128{aHi, aLo}.bytes()
		checkEncoders(t, make([]byte, uuidLen), &value)
		checkParsers(t, text)
		detected := cpu
		defer func() { cpu = detected }()
		for _, cpu.vector = range []bool{detected.vector, false} {
			for _, form := range forms {
				form.checkValues(t, uint128{aHi, aLo}, uint128{bHi, bLo})
				form.checkText(t, text)
			}
		}
	})
}

func FuzzDecimal(f *testing.F)   { fuzzCodec(f, decimalForms) }
func FuzzBase58(f *testing.F)    { fuzzCodec(f, base58Forms) }
func FuzzCrockford(f *testing.F) { fuzzCodec(f, crockfordForms) }
func FuzzHex(f *testing.F)       { fuzzCodec(f, hexForms) }

// FuzzUnmarshal checks that arbitrary bytes either are read or change nothing.
func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{`"1"`, `"\u0031"`, "null", "12345678", `"jeScHwzWnNz3fb1M6n"`, "urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkUnmarshal(t, sampleID, data)
		checkUnmarshal(t, sampleKairos, data)
		checkUnmarshal(t, sampleULID, data)
		checkUnmarshal(t, sampleUUID, data)
	})
}

func checkUnmarshal[T idType[T], P idPointer[T]](t *testing.T, before T, data []byte) {
	for _, read := range []func(P, []byte) error{
		P.UnmarshalText, P.UnmarshalBinary, P.UnmarshalJSON, func(p P, b []byte) error { return p.Scan(b) },
	} {
		v := before
		var refused *ParseError
		if err := read(&v, data); err != nil && (v != before || !errors.As(err, &refused)) {
			t.Fatalf("%q gave %v and left %v", data, err, v)
		}
		var back T
		if err := P(&back).UnmarshalText(must(v.MarshalText())); err != nil || back != v {
			t.Fatalf("%q gave %v, which does not round-trip: %v", data, v, err)
		}
	}
}
