// Package sqlfunc writes the SQL functions that `atomicgen sql` prints.
//
// Every kind of ID counts ticks from an epoch. An encoding says where a column has
// that count, and a dialect (dialect.go) how a database spells the arithmetic.
package sqlfunc

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

// Options say which functions to write.
type Options struct {
	// MySQL chooses MySQL and MariaDB over PostgreSQL.
	MySQL bool
	// Name starts each function's name, and may have a schema.
	Name string
	Kind anyid.Kind
	// Layout is that of a 64-bit ID.
	Layout atomicgen.Layout
	// Binary chooses a binary column over a uuid one, for the other kinds.
	Binary bool
}

// A name is in lower case, so that it is the same with and without quotes. It leaves
// room for the longest suffix in 63 bytes, beyond which PostgreSQL cuts it short.
var validName = regexp.MustCompile(`^([a-z_][a-z0-9_]{0,62}\.)?[a-z_][a-z0-9_]{0,55}$`)

// An encoding is a kind of ID in a type of column. Its strings are SQL.
type encoding struct {
	title         string
	epoch, expiry time.Time
	tick          time.Duration

	sqlType string
	// isID, ticks and worker are expressions in the parameter id. worker may be empty.
	isID, ticks, worker string
	// lowest returns the lowest ID of a tick, and top is the type's highest value.
	lowest func(ticks string) string
	top    string
}

// Script returns the statements that create the functions.
func Script(o Options) (string, error) {
	if !validName.MatchString(o.Name) {
		return "", fmt.Errorf("the name %q must be up to 56 of a-z, 0-9 and '_', not starting with a digit, after an optional schema and '.'", o.Name)
	}
	d := postgres
	if o.MySQL {
		d = mysql
	}
	e := narrow(o.Layout)
	if o.Kind != anyid.Snowflake {
		var err error
		if e, err = d.wide(o.Kind, o.Binary); err != nil {
			return "", err
		}
	}
	schema, name, qualified := strings.Cut(o.Name, ".")
	if !qualified {
		schema, name = "", o.Name
	}
	functions := []function{{schema, name + "_time", "id " + e.sqlType, d.timeType, d.timeOf(e)}}
	if e.worker != "" {
		body := fmt.Sprintf("CASE WHEN %s THEN %s END", e.isID, e.worker)
		functions = append(functions, function{schema, name + "_worker", "id " + e.sqlType, "bigint", body})
	}
	functions = append(functions, function{schema, name + "_lowest", "t " + d.timeType, e.sqlType, d.lowestAt(e)})
	return "-- Functions for " + e.title + ", from atomicgen sql.\n" + d.privileges + d.statements(functions), nil
}

// A function's schema is empty for the session's own. Its body is an expression.
type function struct{ schema, name, parameter, result, body string }

// statements has every guard first, so that a script which one stops has changed nothing.
func (d dialect) statements(functions []function) string {
	var guards, creations string
	for _, f := range functions {
		if d.guard != nil {
			guards += "\n" + d.guard(f)
		}
		name := d.quote + f.name + d.quote
		if f.schema != "" {
			name = d.quote + f.schema + d.quote + "." + name
		}
		creations += "\n" + fmt.Sprintf(d.create, name, f.parameter, f.result, f.body)
	}
	return guards + creations
}

func literal(format string, t time.Time) string {
	return fmt.Sprintf(format, t.UTC().Format("2006-01-02 15:04:05.000000"))
}

func (d dialect) timeOf(e encoding) string {
	micros, isID := fmt.Sprintf("%s * %d", e.ticks, e.tick.Microseconds()), e.isID
	if e.expiry.Year() > d.lastYear {
		// A later time would be an error in an INSERT or an UPDATE.
		end := time.Date(d.lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC)
		isID += fmt.Sprintf("\n  AND %s < %d", micros, end.UnixMicro()-e.epoch.UnixMicro())
	}
	return fmt.Sprintf("CASE WHEN %s\n  THEN %s\nEND", isID, fmt.Sprintf(d.addMicros, literal(d.epochLiteral, e.epoch), micros))
}

func (d dialect) lowestAt(e encoding) string {
	body := fmt.Sprintf("CASE\n  WHEN t < %s THEN %s\n", literal(d.timeLiteral, e.epoch), e.lowest("0"))
	if e.expiry.Year() <= d.lastYear {
		body += fmt.Sprintf("  WHEN t >= %s THEN %s\n", literal(d.timeLiteral, e.expiry), e.top)
	}
	ticks := fmt.Sprintf(d.ticksSince, literal(d.epochLiteral, e.epoch), e.tick.Microseconds())
	return body + "  ELSE " + e.lowest(ticks) + "\nEND"
}

// narrow returns the encoding of a 64-bit ID, which is the same in both dialects.
func narrow(l atomicgen.Layout) encoding {
	spec := l.Spec()
	timeShift, workerShift := bits.Len(uint(l.MaxWorker()))+spec.SequenceBits, spec.SequenceBits
	if spec.SequenceFirst {
		workerShift = 0
	}
	highest := int64(math.MaxInt64) >> max(63-timeShift-spec.TimeBits, 0)
	return encoding{
		title: "the layout " + l.String(),
		epoch: l.Epoch(), expiry: l.Expiry(), tick: l.Tick(),
		sqlType: "bigint",
		isID:    fmt.Sprintf("id BETWEEN 0 AND %d", highest),
		ticks:   fmt.Sprintf("(id >> %d)", timeShift),
		worker:  fmt.Sprintf("(id >> %d) & %d", workerShift, l.MaxWorker()),
		lowest:  func(ticks string) string { return fmt.Sprintf("%s * %d", ticks, int64(1)<<timeShift) },
		top:     fmt.Sprint(int64(math.MaxInt64)),
	}
}

// wideKinds say how to read the 32 hexadecimal digits of a 128-bit ID. Its
// milliseconds are in the 12 digits up to number end, above shift other bits.
var wideKinds = map[anyid.Kind]struct {
	title, pattern string
	end, shift     int
}{
	anyid.Kairos: {"Kairos IDs", "^00000[01][0-9a-f]{26}$", 17, 2},
	anyid.ULID:   {"ULIDs", "^[0-9a-f]{32}$", 12, 0},
	anyid.UUID:   {"version 7 UUIDs", "^[0-9a-f]{12}7[0-9a-f]{3}[89ab][0-9a-f]{15}$", 12, 0},
}

func (d dialect) wide(kind anyid.Kind, binary bool) (encoding, error) {
	first, last, err := kind.Bounds(atomicgen.Layout{}, time.Time{}, time.Date(99999, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		return encoding{}, err
	}
	epoch, _ := first.Time(atomicgen.Layout{})
	lastTick, _ := last.Time(atomicgen.Layout{})
	k, c := wideKinds[kind], d.uuid
	if binary {
		c = d.binary
	}
	timeDigits := fmt.Sprintf("substr(%s, %d, 12)", c.digits, k.end-11)
	// After the time, the lowest ID of every tick has the digits of the very first.
	rest := hex.EncodeToString(first.Bytes[:])[k.end:]
	return encoding{
		title: k.title,
		epoch: epoch, expiry: lastTick.Add(time.Millisecond), tick: time.Millisecond,
		sqlType: c.sqlType,
		isID:    fmt.Sprintf(d.matches, c.digits, k.pattern),
		ticks:   fmt.Sprintf("(%s >> %d)", fmt.Sprintf(d.fromHex, timeDigits), k.shift),
		lowest: func(ticks string) string {
			return fmt.Sprintf(c.fromDigits, fmt.Sprintf(d.toHex, fmt.Sprintf("%s << %d", ticks, k.shift), k.end, rest))
		},
		top: fmt.Sprintf(c.fromDigits, "repeat('f', 32)"),
	}, nil
}
