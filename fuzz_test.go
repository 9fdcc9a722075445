package atomicgen

import (
	"errors"
	"testing"
	"time"
)

// FuzzGenerator drives random calls and clock moves, and checks each result
// against a model that knows only the last ID, the ceiling and the wall clock.
func FuzzGenerator(f *testing.F) {
	f.Add([]byte{0, 0, 0, 1, 40, 2, 10, 0, 0, 3, 20, 0, 0, 2, 12, 1, 9})
	f.Add([]byte{1, 1, 200, 4, 30, 0, 0, 5, 31, 0, 0, 3, 31, 0, 0, 2, 20, 0, 0, 6, 0, 0, 0})
	f.Add([]byte{2, 0, 0, 3, 13, 0, 0, 3, 12, 0, 0, 2, 15, 0, 0})
	f.Add([]byte{12, 0, 0, 2, 9, 0, 0, 2, 9, 0, 0, 2, 9, 0, 0, 7, 3, 2, 9, 1, 99, 2, 20, 0, 0})
	f.Fuzz(func(t *testing.T, script []byte) {
		if len(script) == 0 {
			return
		}
		m := newModel(t, script[0])
		for script = script[1:]; len(script) >= 2; script = script[2:] {
			d := time.Microsecond<<(script[1]%36) + time.Duration(script[1])
			switch script[0] % 8 {
			case 0:
				m.take(1)
			case 1:
				m.take(int64(script[1]) + 1)
			case 2:
				m.advance(d)
			case 3:
				m.step(-d)
				m.stepped = true
			case 4:
				m.step(d)
				m.stepped = m.stepped || m.counted
			case 5:
				m.g.RaiseCeiling(m.wall.Add(d))
				m.ceiling = max(m.ceiling, narrow.instantOf(m.wall.Add(d)).tick)
			case 6:
				m.closed = m.closed || script[1] == 0 && m.g.Close() == nil
			case 7:
				m.count = uint64(d)
				m.stepped = m.stepped || m.counted
			}
		}
		if got := m.g.Stats().Issued; got != m.issued {
			t.Fatalf("Issued = %d, want %d", got, m.issued)
		}
	})
}

type model struct {
	*machine
	t *testing.T
	g *Generator

	strict, spread, counted bool
	borrow, ceiling         int64

	last    ID
	issued  uint64
	stepped bool // ID time may differ from wall time
	closed  bool
}

func newModel(t *testing.T, flags byte) *model {
	m := &model{
		machine: &machine{newFakeClock(), 3, 1e12, 0}, t: t, last: -1,
		borrow: int64(flags&1) * 3, strict: flags&2 != 0, spread: flags&4 != 0, counted: flags&8 != 0,
		ceiling: narrow.instantOf(noon.Add(time.Minute)).tick,
	}
	m.g = build(t, narrow, 5, WithClock(m), WithCeiling(noon.Add(time.Minute)),
		WithBorrow(time.Duration(m.borrow)*time.Millisecond), func(c *config) {
			if c.strict = m.strict; m.spread {
				WithSpread()(c)
			}
			if m.counted {
				c.counter = func() uint64 { return m.count }
			}
		})
	return m
}

func (m *model) take(want int64) {
	var first ID
	var err error
	n := int64(1)
	if want == 1 {
		first, err = m.g.TryNext()
	} else {
		first, n, err = m.g.take(noWait, want, m.g.count()) // one round of Fill
	}
	now, lastTick, full := narrow.instantOf(m.wall).tick, int64(m.last>>8), m.last&15 == 15

	var allowed bool
	switch tick := int64(first >> 8); {
	case m.closed:
		allowed = errors.Is(err, ErrClosed)
	case errors.Is(err, ErrTickFull):
		allowed = full && now <= lastTick
	case errors.Is(err, ErrCeiling):
		allowed = now > m.ceiling || m.stepped && lastTick == m.ceiling
	case errors.Is(err, ErrClockBackwards):
		allowed = m.strict && m.stepped && now <= lastTick
	case err != nil:
		allowed = errors.Is(err, ErrBeforeEpoch) && now < 0 || errors.Is(err, ErrExpired) && now > narrow.maxTick()
	default:
		last := first + ID(n-1)
		allowed = first > m.last && first>>4&15 == 5 && last>>4 == first>>4 && tick <= m.ceiling &&
			n == min(want, int64(16-first&15)) &&
			(first == m.last+1 || tick > lastTick && (m.spread || first&15 == 0)) &&
			(m.stepped || tick == max(now, lastTick) || full && tick == lastTick+1 && tick <= now+m.borrow) &&
			(m.counted || tick >= now)
		m.last, m.issued = last, m.issued+uint64(n)
	}
	if !allowed {
		m.t.Fatalf("at tick %d after tick %d: got %d IDs from %#x, %v", now, lastTick, n, first, err)
	}
}

// fuzzCodec checks two values and arbitrary text against math/big, on the
// assembly and on the portable code.
func fuzzCodec(f *testing.F, forms []form) {
	for _, form := range forms {
		for _, u := range []uint128{{}, {1 << 40, 1 << 62}, {1<<64 - 1, 1<<64 - 1}} {
			f.Add(u.hi, u.lo, u.lo, u.hi, form.slowFormat(form.fit(u.big())))
		}
	}
	f.Fuzz(func(t *testing.T, aHi, aLo, bHi, bLo uint64, text string) {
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
