package atomicgen

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

// A Layout says how the bits of an [ID] divide into time, worker and sequence.
// It is immutable and comparable. The zero Layout is invalid: use a preset,
// [NewLayout] or [ParseLayout].
type Layout struct {
	epoch, tick int64 // microseconds; the epoch counts from 1970
	widths
	seqFirst bool
}

// widths are the sizes of a layout's fields. They are a struct of their own because the
// compiler keeps a struct in registers only if it has at most four fields, and copying a
// Layout through memory would make each of its methods several times as slow.
type widths struct {
	timeBits, seqBits uint8
	workerBits        uint8 // includes datacenterBits
	datacenterBits    uint8
}

// Parts are the fields of an [ID].
type Parts struct {
	// Time is the start of the ID's tick.
	Time time.Time
	// Worker is the whole worker number, datacenter bits included.
	Worker int
	// Sequence tells apart one worker's IDs within a tick.
	Sequence int
}

func (l Layout) timeShift() uint8 { return l.workerBits + l.seqBits }

func (l Layout) workerShift() uint8 {
	if l.seqFirst {
		return 0
	}
	return l.seqBits
}

func (l Layout) seqShift() uint8 {
	if l.seqFirst {
		return l.workerBits
	}
	return 0
}

// maxTick is the last tick before the time field fills or reaches the sign bit.
func (l Layout) maxTick() int64 {
	return 1<<min(l.timeBits, 63-l.timeShift()) - 1
}

// MaxWorker returns the highest worker number.
func (l Layout) MaxWorker() int { return 1<<(l.workerBits&63) - 1 }

// MaxSequence returns the highest sequence number, one less than the IDs that
// a worker can issue in a tick.
func (l Layout) MaxSequence() int { return 1<<(l.seqBits&63) - 1 }

// Tick returns the unit of the time field.
func (l Layout) Tick() time.Duration { return time.Duration(l.tick) * time.Microsecond }

// Epoch returns the time of the first tick.
func (l Layout) Epoch() time.Time { return l.timeOf(0) }

// Expiry returns the first time that the layout cannot hold.
func (l Layout) Expiry() time.Time { return l.timeOf(l.maxTick() + 1) }

// PerSecond returns the most IDs that one worker can issue in a second.
func (l Layout) PerSecond() float64 {
	if l.tick == 0 {
		return 0
	}
	return math.Ldexp(1e6, int(l.seqBits)) / float64(l.tick)
}

// Compose builds the ID with the given parts, rounding the time down to its
// tick. It keeps no record, so uniqueness is up to the caller.
func (l Layout) Compose(p Parts) (ID, error) {
	if err := l.checkWorker(p.Worker); err != nil {
		return 0, err
	}
	if p.Sequence < 0 || p.Sequence > l.MaxSequence() {
		return 0, errorf(ErrSequenceRange, "sequence %d does not fit layout %s (0 to %d)", p.Sequence, l, l.MaxSequence())
	}
	tick, err := l.tickOf(p.Time)
	if err != nil {
		return 0, err
	}
	return ID(tick<<l.timeShift() | int64(p.Worker)<<l.workerShift() | int64(p.Sequence)<<l.seqShift()), nil
}

// Decompose splits an ID into its parts. An ID that the layout cannot have
// made gets a time outside the layout's life; [Layout.Check] reports those.
func (l Layout) Decompose(id ID) (p Parts) {
	// This is small enough to inline. A Parts is too large for the compiler to keep in
	// registers, so returning one from a call would cost more than working it out.
	p.Time, p.Worker, p.Sequence = l.decompose(id)
	return p
}

func (l Layout) decompose(id ID) (t time.Time, worker, sequence int) {
	if l.tick == 0 {
		return time.Time{}, 0, 0
	}
	// Each shift is under 64, and the masks spare the compiler a check of that.
	tick := int64(id) >> (l.timeShift() & 63)
	worker = int(id>>(l.workerShift()&63)) & l.MaxWorker()
	sequence = int(id>>(l.seqShift()&63)) & l.MaxSequence()

	// Far outside the layout's life the time would overflow, so there it saturates.
	if high, low := bits.Mul64(uint64(tick), uint64(l.tick)); high != 0 || low > 1<<60 {
		limit := (clock.MaxSeconds*1e6 + 1<<60) / l.tick
		tick = min(max(tick, -limit), limit)
	}
	return time.UnixMicro(l.startOf(tick)).UTC(), worker, sequence
}

// Check returns [ErrRange] if the ID is negative or wider than the layout.
func (l Layout) Check(id ID) error {
	if err := l.checkNotZero(); err != nil {
		return err
	}
	if id < 0 || int64(id)>>l.timeShift() > l.maxTick() {
		return errorf(ErrRange, "ID %d does not fit layout %s", int64(id), l)
	}
	return nil
}

// Bounds returns the lowest and highest ID that any worker can issue in the
// ticks from one time to another. Both ends are included, as in SQL's BETWEEN.
//
// The range is clamped to the layout's life, so the zero time means "from the
// start". One that lies wholly outside is [ErrBeforeEpoch] or [ErrExpired].
func (l Layout) Bounds(from, to time.Time) (lo, hi ID, err error) {
	first, last, err := l.ticksOf(from, to)
	if err != nil {
		return 0, 0, err
	}
	return ID(first << l.timeShift()), ID(last<<l.timeShift() | (1<<l.timeShift() - 1)), nil
}

func (l Layout) checkNotZero() error {
	if l.tick == 0 {
		return errorf(ErrLayout, "the zero Layout is not usable: use a preset, NewLayout or ParseLayout")
	}
	return nil
}

func (l Layout) checkWorker(worker int) error {
	if err := l.checkNotZero(); err != nil {
		return err
	}
	if worker < 0 || worker > l.MaxWorker() {
		return errorf(ErrWorkerRange, "worker %d does not fit layout %s (0 to %d)", worker, l, l.MaxWorker())
	}
	return nil
}

// tickAt returns the tick that holds a time in microseconds since 1970, within
// the layout's life or not.
func (l Layout) tickAt(micros int64) int64 {
	since := micros - l.epoch
	if since < 0 {
		since -= l.tick - 1 // to round down, not towards zero
	}
	return since / l.tick
}

// startOf is the inverse of tickAt.
func (l Layout) startOf(tick int64) int64 { return l.epoch + tick*l.tick }

// tickOf returns the tick that holds t, or the reason that none does.
func (l Layout) tickOf(t time.Time) (int64, error) {
	if err := l.checkNotZero(); err != nil {
		return 0, err
	}
	tick := l.tickAt(clock.Micros(t))
	if tick < 0 || tick > l.maxTick() {
		return 0, l.timeError(t)
	}
	return tick, nil
}

// ticksOf returns the ticks of the layout's life that a range of times touches.
func (l Layout) ticksOf(from, to time.Time) (first, last int64, err error) {
	if err := l.checkNotZero(); err != nil {
		return 0, 0, err
	}
	first, last = l.tickAt(clock.Micros(from)), l.tickAt(clock.Micros(to))
	switch {
	case to.Before(from):
		return 0, 0, errorf(ErrArgument, "the range ends at %s, before it starts at %s", stamp(to), stamp(from))
	case last < 0:
		return 0, 0, l.timeError(to)
	case first > l.maxTick():
		return 0, 0, l.timeError(from)
	}
	return max(first, 0), min(last, l.maxTick()), nil
}

// timeError explains why t, which is outside the layout's life, has no ID.
func (l Layout) timeError(t time.Time) error {
	if t.Before(l.Epoch()) {
		return errorf(ErrBeforeEpoch, "time %s is before the epoch, %s", stamp(t), stamp(l.Epoch()))
	}
	return errorf(ErrExpired, "time %s is at or past expiry, %s", stamp(t), stamp(l.Expiry()))
}

// timeOf returns the start of a tick.
func (l Layout) timeOf(tick int64) time.Time { return time.UnixMicro(l.startOf(tick)).UTC() }

// outlivesTime reports whether the layout would expire after clock.MaxSeconds.
func (l Layout) outlivesTime() bool {
	hi, life := bits.Mul64(uint64(l.maxTick()+1), uint64(l.tick))
	return hi != 0 || life >= uint64(clock.MaxSeconds*1e6-l.epoch)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// The preset layouts. Each comment gives the name that [ParseLayout] takes and
// the fields from high bits to low. Ticks are 1 ms unless stated.
var (
	// Snowflake is "snowflake": time 41, worker 10, sequence 12, from 2023.
	Snowflake = Layout{epoch: 1672531200000e3, tick: 1e3, widths: widths{timeBits: 41, workerBits: 10, seqBits: 12}}
	// Turtle is "turtle": time 42, worker (the service) 14, sequence 8, from 2023.
	Turtle = Layout{epoch: 1672531200000e3, tick: 1e3, widths: widths{timeBits: 42, workerBits: 14, seqBits: 8}}
	// Turtle574 is "turtle-574": Turtle with the other epoch that its
	// description gives, 574 ms later.
	Turtle574 = Layout{epoch: 1672531200574e3, tick: 1e3, widths: widths{timeBits: 42, workerBits: 14, seqBits: 8}}
	// Twitter is "twitter", also the default of bwmarrin/snowflake: time 41,
	// datacenter 5, worker 5, sequence 12.
	Twitter = Layout{epoch: 1288834974657e3, tick: 1e3, widths: widths{timeBits: 41, workerBits: 10, datacenterBits: 5, seqBits: 12}}
	// Discord is "discord": time 42, worker 10, sequence 12, from 2015.
	Discord = Layout{epoch: 1420070400000e3, tick: 1e3, widths: widths{timeBits: 42, workerBits: 10, seqBits: 12}}
	// Instagram is "instagram": time 41, worker 13, sequence 10.
	Instagram = Layout{epoch: 1314220021721e3, tick: 1e3, widths: widths{timeBits: 41, workerBits: 13, seqBits: 10}}
	// Mastodon is "mastodon": time 48, sequence 16, from 1970. Its only worker is 0.
	Mastodon = Layout{tick: 1e3, widths: widths{timeBits: 48, seqBits: 16}}
	// Sonyflake is "sonyflake": time 39, sequence 8, worker 16, in 10 ms ticks.
	Sonyflake = Layout{epoch: 1409529600000e3, tick: 10e3, widths: widths{timeBits: 39, workerBits: 16, seqBits: 8}, seqFirst: true}
	// Sonyflake2 is "sonyflake2": Sonyflake from 2025.
	Sonyflake2 = Layout{epoch: 1735689600000e3, tick: 10e3, widths: widths{timeBits: 39, workerBits: 16, seqBits: 8}, seqFirst: true}
	// TSID is "tsid": time 42, worker 10, sequence 12, from 2020.
	TSID = Layout{epoch: 1577836800000e3, tick: 1e3, widths: widths{timeBits: 42, workerBits: 10, seqBits: 12}}
	// JS53 is "js53": time 41, worker 5, sequence 7, from 2023. Its IDs are
	// exact as JavaScript numbers.
	JS53 = Layout{epoch: 1672531200000e3, tick: 1e3, widths: widths{timeBits: 41, workerBits: 5, seqBits: 7}}
)

// presets holds copies, so assigning to an exported variable cannot change
// what a name means.
var presets = []struct {
	name   string
	layout Layout
}{
	{"snowflake", Snowflake}, {"turtle", Turtle}, {"turtle-574", Turtle574},
	{"twitter", Twitter}, {"discord", Discord}, {"instagram", Instagram},
	{"mastodon", Mastodon}, {"sonyflake", Sonyflake}, {"sonyflake2", Sonyflake2},
	{"tsid", TSID}, {"js53", JS53},
}

// Presets returns every preset layout. The String of each is its name.
func Presets() []Layout {
	all := make([]Layout, len(presets))
	for i, p := range presets {
		all[i] = p.layout
	}
	return all
}

// A LayoutSpec describes a custom layout to [NewLayout]. The widths may total
// up to 64 bits. Time is always the highest field: that is what orders IDs.
type LayoutSpec struct {
	// TimeBits is the width of the time field.
	TimeBits int
	// DatacenterBits, if not zero, widens the worker number by that many high bits.
	DatacenterBits int
	// WorkerBits is the width of the worker field. It may be zero.
	WorkerBits int
	// SequenceBits is the width of the sequence field.
	SequenceBits int
	// SequenceFirst puts the sequence above the worker, as Sonyflake does.
	SequenceFirst bool
	// Tick is the unit of time: whole microseconds, up to 24 hours.
	Tick time.Duration
	// Epoch is the time of the first tick, to a whole microsecond.
	Epoch time.Time
}

// String returns the spec in the form that [ParseLayout] reads.
func (s LayoutSpec) String() string {
	worker, seq := "", fmt.Sprintf(",seq=%d", s.SequenceBits)
	if s.DatacenterBits != 0 {
		worker = fmt.Sprintf(",datacenter=%d", s.DatacenterBits)
	}
	if s.WorkerBits != 0 {
		worker += fmt.Sprintf(",worker=%d", s.WorkerBits)
	}
	fields := worker + seq
	if s.SequenceFirst {
		fields = seq + worker
	}
	tick := strings.Replace(s.Tick.String(), "µ", "u", 1)
	return fmt.Sprintf("time=%d%s,tick=%s,epoch=%s", s.TimeBits, fields, tick, stamp(s.Epoch))
}

// NewLayout validates a spec. Its errors match [ErrLayout].
func NewLayout(s LayoutSpec) (Layout, error) {
	l := Layout{
		epoch: s.Epoch.UnixMicro(), tick: s.Tick.Microseconds(),
		widths: widths{
			timeBits: uint8(s.TimeBits), seqBits: uint8(s.SequenceBits),
			workerBits: uint8(s.DatacenterBits + s.WorkerBits), datacenterBits: uint8(s.DatacenterBits),
		},
		seqFirst: s.SequenceFirst && s.WorkerBits > 0, // one value for each meaning
	}
	sizes := []int{s.TimeBits, s.DatacenterBits, s.WorkerBits, s.SequenceBits}
	var fault string
	switch year := s.Epoch.UTC().Year(); {
	case slices.Min(sizes) < 0 || slices.Max(sizes) > 64:
		fault = "a width must be from 0 to 64 bits"
	case s.TimeBits == 0 || s.SequenceBits == 0:
		fault = "time and seq need at least 1 bit each"
	case s.DatacenterBits > 0 && s.WorkerBits == 0:
		fault = "datacenter needs a worker field below it"
	case s.TimeBits+s.DatacenterBits+s.WorkerBits+s.SequenceBits > 64:
		fault = "the fields total more than 64 bits"
	case l.timeShift() > 62:
		fault = "time has no bit besides the sign bit"
	case max(l.workerBits, l.seqBits) >= strconv.IntSize:
		fault = "worker and seq must each fit in this platform's int"
	case s.Tick <= 0 || s.Tick > 24*time.Hour || s.Tick%time.Microsecond != 0:
		fault = "tick must be whole microseconds, from 1us to 24h"
	case s.Epoch.IsZero():
		fault = "it needs an epoch"
	case year < 1 || year > 9999 || s.Epoch.Nanosecond()%1e3 != 0:
		fault = "epoch must be whole microseconds, in the years 1 to 9999"
	case l.outlivesTime():
		fault = "it would last over 139,000 years: use fewer time bits"
	default:
		return l, nil
	}
	return Layout{}, errorf(ErrLayout, "layout %s: %s", s, fault)
}

// Spec returns the layout's description.
func (l Layout) Spec() LayoutSpec {
	return LayoutSpec{
		TimeBits: int(l.timeBits), DatacenterBits: int(l.datacenterBits),
		WorkerBits: int(l.workerBits - l.datacenterBits), SequenceBits: int(l.seqBits),
		SequenceFirst: l.seqFirst, Tick: l.Tick(), Epoch: l.Epoch(),
	}
}

// String returns a preset's name, or else the spec. [ParseLayout] reads both.
func (l Layout) String() string {
	if l.tick == 0 {
		return "invalid Layout"
	}
	for _, p := range presets {
		if p.layout == l {
			return p.name
		}
	}
	return l.Spec().String()
}

// MarshalText implements [encoding.TextMarshaler], for configuration files and flags.
func (l Layout) MarshalText() ([]byte, error) {
	if err := l.checkNotZero(); err != nil {
		return nil, err
	}
	return []byte(l.String()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseLayout].
func (l *Layout) UnmarshalText(text []byte) error {
	parsed, err := ParseLayout(string(text))
	if err == nil {
		*l = parsed
	}
	return err
}

// ParseLayout reads a preset's name, or a spec that lists its fields from high
// bits to low:
//
//	time=41,datacenter=5,worker=5,seq=12,tick=1ms,epoch=2023-01-01T00:00:00Z
//
// The datacenter and worker fields are optional, and tick defaults to 1ms. The
// epoch is an RFC 3339 time, a date in UTC such as 2023-01-01, or Unix
// milliseconds. Errors match [ErrLayout].
func ParseLayout(s string) (Layout, error) {
	for _, p := range presets {
		if strings.EqualFold(p.name, s) {
			return p.layout, nil
		}
	}
	if !strings.Contains(s, "=") {
		return Layout{}, errorf(ErrLayout, "layout %s is neither a spec nor one of %v", quote(s), Presets())
	}
	spec := LayoutSpec{Tick: time.Millisecond}
	var keys []string
	for item := range strings.SplitSeq(s, ",") {
		key, value, _ := strings.Cut(item, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if slices.Contains(keys, key) {
			return Layout{}, errorf(ErrLayout, "layout %s: %s is given twice", quote(s), key)
		}
		if want := spec.set(key, value); want != "" {
			return Layout{}, errorf(ErrLayout, "layout %s: at %s, want %s", quote(s), quote(item), want)
		}
		keys = append(keys, key)
	}
	fields := slices.DeleteFunc(keys, func(k string) bool { return k == "tick" || k == "epoch" })
	switch strings.Join(fields, " ") {
	case "time seq", "time worker seq", "time datacenter worker seq":
	case "time seq worker", "time seq datacenter worker":
		spec.SequenceFirst = true
	default:
		return Layout{}, errorf(ErrLayout,
			"layout %s: want time first, then seq and worker in either order, and any datacenter just before worker", quote(s))
	}
	return NewLayout(spec)
}

// set stores one item of a spec. If it cannot, it returns what it wanted.
func (s *LayoutSpec) set(key, value string) (want string) {
	var err error
	want = "a number of bits"
	switch key {
	case "time":
		s.TimeBits, err = strconv.Atoi(value)
	case "datacenter":
		s.DatacenterBits, err = strconv.Atoi(value)
	case "worker":
		s.WorkerBits, err = strconv.Atoi(value)
	case "seq":
		s.SequenceBits, err = strconv.Atoi(value)
	case "tick":
		want = "a duration such as 1ms"
		s.Tick, err = time.ParseDuration(value)
	case "epoch":
		s.Epoch, want = parseEpoch(value)
		return want
	default:
		return "time, datacenter, worker, seq, tick or epoch"
	}
	if err != nil {
		return want
	}
	return ""
}

// parseEpoch reads a spec's epoch. If it cannot, it returns what it wanted.
func parseEpoch(value string) (epoch time.Time, want string) {
	for _, form := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(form, value); err == nil {
			return t, ""
		}
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return epoch, "a date such as 2023-01-01, an RFC 3339 time or Unix milliseconds"
	}
	// As milliseconds these are within three years of 1970, which nobody means. As
	// seconds they reach past the year 5000.
	const leastMillis = 1e11
	if n == 0 || n <= -leastMillis || n >= leastMillis {
		return time.UnixMilli(n), ""
	}
	likely := fmt.Sprintf("epoch=%s if it is Unix seconds", stamp(time.Unix(n, 0)))
	if year, err := time.Parse("2006", value); err == nil {
		likely = fmt.Sprintf("epoch=%s if it is a year", year.Format(time.DateOnly))
	} else if day, err := time.Parse("20060102", value); err == nil {
		likely = fmt.Sprintf("epoch=%s if it is a date", day.Format(time.DateOnly))
	}
	return epoch, fmt.Sprintf("%s, or epoch=%s if it really is Unix milliseconds", likely, stamp(time.UnixMilli(n)))
}
