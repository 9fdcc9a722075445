package atomicgen

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestPresets(t *testing.T) {
	for _, c := range []struct {
		name, spec, expiry string
		perSecond          float64
	}{
		{"snowflake", "time=41,worker=10,seq=12,epoch=1672531200000", "2092-09-06T15:47:35.552Z", 4096e3},
		{"turtle", "time=42,worker=14,seq=8,epoch=1672531200000", "2092-09-06T15:47:35.552Z", 256e3},
		{"turtle-574", "time=42,worker=14,seq=8,epoch=1672531200574", "2092-09-06T15:47:36.126Z", 256e3},
		{"twitter", "time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657", "2080-07-10T17:30:30.209Z", 4096e3},
		{"discord", "time=42,worker=10,seq=12,epoch=1420070400000", "2084-09-06T15:47:35.552Z", 4096e3},
		{"instagram", "time=41,worker=13,seq=10,epoch=1314220021721", "2046-06-27T17:00:49.497Z", 1024e3},
		{"mastodon", "time=48,seq=16,epoch=0", "6429-10-17T02:45:55.328Z", 65536e3},
		{"sonyflake", "time=39,seq=8,worker=16,tick=10ms,epoch=1409529600000", "2188-11-16T03:28:58.88Z", 25600},
		{"sonyflake2", "time=39,seq=8,worker=16,tick=10ms,epoch=1735689600000", "2199-03-19T03:28:58.88Z", 25600},
		{"tsid", "time=42,worker=10,seq=12,epoch=1577836800000", "2089-09-06T15:47:35.552Z", 4096e3},
		{"js53", "time=41,worker=5,seq=7,epoch=1672531200000", "2092-09-06T15:47:35.552Z", 128e3},
	} {
		l := mustLayout(c.name)
		if l != mustLayout(c.spec) || l != must(NewLayout(l.Spec())) || l.String() != c.name {
			t.Errorf("%s is %s, want %s", c.name, l.Spec(), c.spec)
		}
		if got := stamp(l.Expiry()); got != c.expiry || l.PerSecond() != c.perSecond {
			t.Errorf("%s expires %s at %v a second, want %s at %v", c.name, got, l.PerSecond(), c.expiry, c.perSecond)
		}
	}
}

func TestDecomposeKnownIDs(t *testing.T) {
	for _, c := range []struct {
		layout      Layout
		id          ID
		ms          int64
		worker, seq int
	}{
		// The example in Discord's API reference.
		{Discord, 175928847299117063, 1462015105796, 32, 7},
		{Twitter, 1<<22 | 3<<17 | 5<<12 | 9, 1288834974658, 3<<5 | 5, 9},
		{Sonyflake, 7<<24 | 2<<16 | 513, 1409529600070, 513, 2},
		{Turtle, 1000<<22 | 42<<8 | 7, 1672531201000, 42, 7},
	} {
		want := Parts{time.UnixMilli(c.ms).UTC(), c.worker, c.seq}
		if got := c.layout.Decompose(c.id); got != want {
			t.Errorf("%s: %d is %v, want %v", c.layout, c.id, got, want)
		}
	}
}

func TestRandomLayoutsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 20000 {
		l, err := NewLayout(LayoutSpec{
			TimeBits: r.IntN(50), DatacenterBits: r.IntN(3), WorkerBits: r.IntN(20), SequenceBits: r.IntN(25),
			SequenceFirst: r.IntN(2) == 0, Tick: time.Duration(1+r.IntN(1<<r.IntN(24))) * time.Microsecond,
			Epoch: time.UnixMicro(r.Int64N(1<<52) - 1<<51),
		})
		if err != nil {
			wantError(t, err, ErrLayout)
			continue
		}
		valid++
		var back Layout
		if err := back.UnmarshalText(must(l.MarshalText())); err != nil || back != l {
			t.Fatalf("%s came back as %s, %v", l, back, err)
		}
		lo, hi, err := l.Bounds(l.Epoch(), l.Expiry().Add(-1))
		if err != nil || lo != 0 || hi <= 0 || l.Check(hi) != nil || l.Check(hi+1) == nil {
			t.Fatalf("%s: bounds %d, %d, %v", l, lo, hi, err)
		}
		id := ID(r.Int64N(int64(hi)))
		p := l.Decompose(id)
		p.Time = p.Time.Add(l.Tick() - 1)
		if got := must(l.Compose(p)); got != id {
			t.Fatalf("%s: %d came back as %d", l, id, got)
		}
	}
	if valid < 5000 {
		t.Fatalf("only %d layouts were valid", valid)
	}
}

func TestBadLayouts(t *testing.T) {
	const epoch = ",epoch=2023-01-01T00:00:00Z"
	for _, s := range []string{
		"", "snowfake", "time=41,worker=10,seq=12", "time=41,worker=12,seq=12" + epoch,
		"time=0,seq=12" + epoch, "time=41,seq=0" + epoch, "time=41" + epoch, "time=41,worker=-1,seq=12" + epoch,
		"time=297,seq=12" + epoch, "worker=10,time=41,seq=12" + epoch, "time=41,worker=5,datacenter=5,seq=12" + epoch,
		"time=41,datacenter=5,seq=12" + epoch, "time=41,seq=6,seq=6" + epoch, "time=41,seq=12,node=1" + epoch,
		"time=41,seq=12,tick=0s" + epoch, "time=41,seq=12,tick=-1ms" + epoch, "time=41,seq=12,tick=1500ns" + epoch,
		"time=20,seq=12,tick=25h" + epoch, "time=41,seq=12,tick=1" + epoch, "time=60,seq=3,tick=1h" + epoch,
		"time=1,worker=31,seq=32" + epoch, "time=41,seq=12,epoch=yesterday", "time=41,seq=12,epoch=9223372036854775807",
		"time=41,seq=12,epoch=2023-01-01T00:00:00.0000001Z", "time=41,seq=12" + epoch + ",", strings.Repeat("x=", 1<<16),
	} {
		l := Turtle
		err := l.UnmarshalText([]byte(s))
		if wantError(t, err, ErrLayout); l != Turtle || len(err.Error()) > 400 {
			t.Errorf("%s: layout is now %s, error %v", quote(s), l, err)
		}
	}
}

func TestNothingIsMasked(t *testing.T) {
	l, far := Snowflake, time.Unix(math.MaxInt64/2, 0)
	bounds := func(l Layout, from, to time.Time) error {
		_, _, err := l.Bounds(from, to)
		return err
	}
	for _, c := range []struct{ err, want error }{
		{errOf(l.Compose(Parts{noon, 1024, 0})), ErrWorkerRange},
		{errOf(l.Compose(Parts{noon, -1, 0})), ErrWorkerRange},
		{errOf(l.Compose(Parts{noon, 0, 4096})), ErrSequenceRange},
		{errOf(l.Compose(Parts{noon, 0, -1})), ErrSequenceRange},
		{errOf(l.Compose(Parts{Time: l.Epoch().Add(-1)})), ErrBeforeEpoch},
		{errOf(l.Compose(Parts{})), ErrBeforeEpoch},
		{errOf(l.Compose(Parts{Time: l.Expiry()})), ErrExpired},
		{errOf(l.Compose(Parts{Time: far})), ErrExpired},
		{errOf(Discord.Compose(Parts{Time: Discord.Expiry()})), ErrExpired},
		{errOf(Layout{}.Compose(Parts{Time: noon})), ErrLayout},
		{errOf(Layout{}.MarshalText()), ErrLayout},
		{bounds(Layout{}, noon, noon), ErrLayout},
		{bounds(l, noon, noon.Add(-1)), ErrArgument},
		{bounds(l, time.Time{}, l.Epoch().Add(-1)), ErrBeforeEpoch},
		{bounds(l, l.Expiry(), far), ErrExpired},
		{l.Check(-1), ErrRange},
		{JS53.Check(1 << 53), ErrRange},
		{errOf(New(Layout{}, 0)), ErrLayout},
		{errOf(New(l, 1024)), ErrWorkerRange},
		{errOf(New(l, 0, nil)), ErrArgument},
		{errOf(New(l, 0, WithClock(nil))), ErrArgument},
		{errOf(New(l, 0, WithBorrow(-1))), ErrArgument},
		{errOf(New(l, 0, WithFloor(far))), ErrExpired},
		{errOf(New(Sonyflake, 0, WithSpread())), ErrArgument},
		{errOf(New(l, 0, WithClock(clockAt(time.Time{})))), ErrBeforeEpoch},
		{errOf(New(l, 0, WithClock(clockAt(far)))), ErrExpired},
	} {
		wantError(t, c.err, c.want)
	}
	if got := JS53.Decompose(math.MaxInt64).Time; !got.After(JS53.Expiry()) {
		t.Errorf("an ID wider than its layout has time %s, within the layout's life", got)
	}
}

func TestBoundsAreTight(t *testing.T) {
	for _, l := range Presets() {
		to := noon.Add(time.Minute)
		lo, hi, err := l.Bounds(noon, to)
		first, last := must(l.Compose(Parts{Time: noon})), must(l.Compose(Parts{to, l.MaxWorker(), l.MaxSequence()}))
		if err != nil || lo != first || hi != last {
			t.Errorf("%s: bounds are %d, %d, %v; want %d, %d", l, lo, hi, err, first, last)
		}
	}
}

func TestBoundsAreClamped(t *testing.T) {
	for _, l := range Presets() {
		checkClamped(t, l, l.Bounds)
	}
	checkClamped(t, kairosLayout, KairosBounds)
	checkClamped(t, unixLayout, ULIDBounds)
	checkClamped(t, unixLayout, UUIDv7Bounds)
}

func checkClamped[T identifier](t *testing.T, l Layout, bounds func(from, to time.Time) (lo, hi T, err error)) {
	t.Helper()
	first, last := l.Epoch(), l.Expiry().Add(-1)
	longAgo, far := time.Unix(math.MinInt64/2, 0), time.Unix(math.MaxInt64/2, 0)
	for _, c := range []struct{ from, to, wantFrom, wantTo time.Time }{
		{time.Time{}, noon, first, noon},
		{first.Add(-1), first, first, first},
		{last, last.Add(1), last, last},
		{longAgo, far, first, last},
	} {
		lo, hi, err := bounds(c.from, c.to)
		wantLo, wantHi, wantErr := bounds(c.wantFrom, c.wantTo)
		if err != nil || wantErr != nil || lo != wantLo || hi != wantHi {
			t.Errorf("%s from %s to %s: %v, %v, %v; want %v, %v, %v", l, c.from, c.to, lo, hi, err, wantLo, wantHi, wantErr)
		}
	}
	_, _, err := bounds(longAgo, first.Add(-1))
	wantError(t, err, ErrBeforeEpoch)
	_, _, err = bounds(last.Add(1), far)
	wantError(t, err, ErrExpired)
	_, _, err = bounds(far, longAgo)
	wantError(t, err, ErrArgument)
}

func TestEpochSpellings(t *testing.T) {
	const fields = "time=41,seq=12,epoch="
	for value, want := range map[string]string{
		"2023-01-01": "2023-01-01T00:00:00Z", "1672531200000": "2023-01-01T00:00:00Z", "2023-01-01T02:00:00+02:00": "2023-01-01T00:00:00Z",
		"0": "1970-01-01T00:00:00Z", "-2208988800000": "1900-01-01T00:00:00Z", "1970-01-01T00:00:02.023Z": "1970-01-01T00:00:02.023Z",
	} {
		if l, err := ParseLayout(fields + value); err != nil || stamp(l.Epoch()) != want || mustLayout(l.String()) != l {
			t.Errorf("epoch=%s gave %s, %v", value, l, err)
		}
	}
	for value, spellings := range map[string][2]string{
		"2023":        {"2023-01-01", "1970-01-01T00:00:02.023Z"},
		"20230601":    {"2023-06-01", "1970-01-01T05:37:10.601Z"},
		"1672531200":  {"2023-01-01T00:00:00Z", "1970-01-20T08:35:31.2Z"},
		"-2208988800": {"1900-01-01T00:00:00Z", "1969-12-06T10:23:31.2Z"},
	} {
		_, err := ParseLayout(fields + value)
		wantError(t, err, ErrLayout)
		for _, spelling := range spellings {
			if !strings.Contains(err.Error(), "epoch="+spelling+" ") || errOf(ParseLayout(fields+spelling)) != nil {
				t.Errorf("%q does not offer %s, or that does not parse", err, spelling)
			}
		}
	}
}
