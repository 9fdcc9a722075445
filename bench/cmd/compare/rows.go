package main

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A row compares one of our implementations, by its impl= name, with others of
// the same benchmark.
type row struct {
	what            string
	benchmark, ours string
	against         []string
	shown           place
}

// A place is the furthest that a row goes.
type place int

const (
	inTerminal place = iota // only a maintainer wants it
	inDocs                  // against the fastest of the others
	inChart
)

// Results from the build without assembly have this after their impl= name.
const purego = "-purego"

var (
	snowflakes = []string{"bwmarrin", "influxdb"}
	uuidMakers = []string{"google", "google-pool", "gofrs", "standard"}
	uuidTexts  = []string{"google", "gofrs", "standard"}
	single     = []string{"atomicgen"}
	ourTwin    = []string{"atomicgen" + purego}
)

var rows = []row{
	// The whole job comes first, since that is what programs call.
	{"`json.Marshal`, 200 UUIDs", "UUIDMarshalJSON", "atomicgen", []string{"google"}, inChart},
	{"`json.Marshal`, 200 ULIDs", "ULIDMarshalJSON", "atomicgen", []string{"oklog"}, inDocs},
	{"`json.Unmarshal`, 200 UUIDs", "UUIDUnmarshalJSON", "atomicgen", []string{"google"}, inChart},
	{"`json.Unmarshal`, 200 ULIDs", "ULIDUnmarshalJSON", "atomicgen", []string{"oklog"}, inDocs},
	{"a `slog` line, UUID", "UUIDLog", "atomicgen", []string{"google"}, inDocs},
	{"a `slog` line, ULID", "ULIDLog", "atomicgen", []string{"oklog"}, inDocs},
	{"`Value` and `Scan`, UUID", "UUIDValueScan", "atomicgen", []string{"google"}, inDocs},
	{"`Value` and `Scan`, ULID as text", "ULIDValueScan", "atomicgen", []string{"oklog"}, inDocs},
	{"`Value` and `Scan`, ULID as bytes", "ULIDBinaryValueScan", "atomicgen", []string{"oklog"}, inTerminal},
	{"`json.Marshal`, 200 64-bit IDs", "IDMarshalJSON", "atomicgen", []string{"bwmarrin"}, inDocs},
	{"`json.Marshal`, 200 TypeIDs", "TypeIDMarshalJSON", "atomicgen", []string{"jetify"}, inDocs},
	{"`json.Unmarshal`, 200 TypeIDs", "TypeIDUnmarshalJSON", "atomicgen", []string{"jetify"}, inDocs},

	{"`Next`", "Next", "atomicgen", snowflakes, inChart},
	{"`Next`, coarse clock", "Next", "coarse", snowflakes, inChart},
	{"`Next`, two goroutines", "TwoGoroutines", "atomicgen", snowflakes, inChart},
	{"`Next`, `purego`", "Next", "atomicgen" + purego, snowflakes, inDocs},
	{"`Next`, Sonyflake layout", "Sonyflake", "atomicgen", []string{"sonyflake"}, inTerminal},
	{"`Lease.Next`", "Lease", "atomicgen", []string{"generator"}, inDocs},
	{"`Fill`, for each ID", "Fill", "atomicgen", []string{"next"}, inDocs},
	{"`Pool`, two goroutines", "Pool", "two", []string{"one"}, inDocs},
	{"`Pool`, coarse clock, two goroutines", "CoarsePool", "two", []string{"coarse"}, inTerminal},

	{"`NewKairos`", "NewKairos", "atomicgen", []string{"xid", "phuslu", "ksuid"}, inChart},
	{"`NewULID`", "NewULID", "atomicgen", []string{"oklog"}, inChart},
	{"`NewUUIDv7`", "NewUUIDv7", "atomicgen", uuidMakers, inChart},
	{"`NewRandomUUIDv7`", "NewUUIDv7", "random", uuidMakers, inDocs},
	{"`Source.UUIDv4`", "NewUUIDv4", "source", uuidMakers, inDocs},
	{"`NewUUIDv4`", "NewUUIDv4", "atomicgen", uuidMakers, inDocs},
	{"`Source.UUIDv7`", "NewUUIDv7", "source", single, inDocs},
	{"`Source.ULID`", "NewULID", "source", single, inTerminal},
	{"`Source.Kairos`", "NewKairos", "source", single, inTerminal},
	{"`FillUUIDv7`, for each ID", "NewUUIDv7", "fill", single, inDocs},
	{"`FillUUIDv7` of 1", "Fill1UUIDv7", "atomicgen", []string{"singly"}, inTerminal},
	{"`FillUUIDv7` of 3", "Fill3UUIDv7", "atomicgen", []string{"singly"}, inTerminal},
	{"`FillUUIDv7` of 7", "Fill7UUIDv7", "atomicgen", []string{"singly"}, inTerminal},
	{"`ULIDAt`", "ULIDAt", "atomicgen", []string{"oklog"}, inDocs},
	{"`FillULID`, for each ID", "NewULID", "fill", single, inTerminal},
	{"`FillKairos`, for each ID", "NewKairos", "fill", single, inTerminal},
	{"`NewKairos`, two goroutines", "KairosScaling", "two", []string{"one"}, inDocs},
	{"`NewRandomKairos`, two goroutines", "RandomKairosScaling", "two", []string{"one"}, inTerminal},
	{"`NewRandomULID`, two goroutines", "RandomULIDScaling", "two", []string{"one"}, inTerminal},
	{"`NewRandomUUIDv7`, two goroutines", "RandomUUIDv7Scaling", "two", []string{"one"}, inDocs},

	{"Base58 append", "Base58Append", "atomicgen", []string{"mr-tron"}, inDocs},
	{"Base58 parse", "Base58Parse", "atomicgen", []string{"mr-tron"}, inDocs},
	{"ULID append", "ULIDAppend", "atomicgen", []string{"oklog"}, inDocs},
	{"ULID parse", "ULIDParse", "atomicgen", []string{"oklog"}, inDocs},
	{"UUID append", "UUIDAppend", "atomicgen", append([]string{"google-kept"}, uuidTexts...), inChart},
	{"UUID parse", "UUIDParse", "atomicgen", uuidTexts, inChart},
	{"UUID parse, 32 digits", "UUIDParseDigits", "atomicgen", []string{"google"}, inDocs},
	{"refusing a malformed UUID", "UUIDRefuseCharacter", "atomicgen", []string{"google"}, inDocs},
	{"refusing a UUID of the wrong length", "UUIDRefuseLength", "atomicgen", []string{"google"}, inTerminal},
	{"TypeID parse", "TypeIDParse", "atomicgen", []string{"jetify"}, inDocs},
	{"`UUID.Time`", "UUIDTime", "atomicgen", []string{"google"}, inDocs},
	{"`Layout.Decompose`", "Decompose", "atomicgen", []string{"bwmarrin"}, inDocs},
	{"`Layout.Decompose`, for the time alone", "DecomposeTime", "atomicgen", []string{"bwmarrin"}, inDocs},
	{"an `ID` through `%d`", "IDFormatD", "atomicgen", []string{"bwmarrin"}, inDocs},
	{"decimal append", "DecimalAppend", "atomicgen", []string{"strconv"}, inDocs},
	{"decimal parse", "DecimalParse", "atomicgen", []string{"strconv"}, inDocs},

	{"Base58 append, `purego`", "Base58Append", "atomicgen" + purego, []string{"mr-tron"}, inTerminal},
	{"Base58 parse, `purego`", "Base58Parse", "atomicgen" + purego, []string{"mr-tron"}, inTerminal},
	{"ULID append, `purego`", "ULIDAppend", "atomicgen" + purego, []string{"oklog"}, inTerminal},
	{"ULID parse, `purego`", "ULIDParse", "atomicgen" + purego, []string{"oklog"}, inTerminal},
	{"UUID append, `purego`", "UUIDAppend", "atomicgen" + purego, uuidTexts, inTerminal},
	{"UUID parse, `purego`", "UUIDParse", "atomicgen" + purego, uuidTexts, inTerminal},

	{"counter, PostgreSQL row", "CounterPostgres", "row", []string{"nextval"}, inDocs},
	{"counter, PostgreSQL sequence", "CounterPostgres", "sequence", []string{"nextval"}, inTerminal},
	{"counter, Redis", "CounterRedis", "incrby", []string{"incr"}, inDocs},

	// How far each call is from the operations that it cannot do without.
	{"`Next`", "Next", "atomicgen", []string{"bare-counter-cas"}, inTerminal},
	{"`Next`, coarse clock", "Next", "coarse", []string{"bare-cas"}, inTerminal},
	{"`Next`, `purego`", "Next", "atomicgen" + purego, []string{"bare-vdso-cas"}, inTerminal},
	{"`Layout.Decompose`", "Decompose", "atomicgen", []string{"bare-parts"}, inTerminal},
	{"refusing a UUID of the wrong length", "UUIDRefuseLength", "atomicgen", []string{"bare-error"}, inTerminal},
	{"counter, within a block", "CounterInBlock", "atomicgen", []string{"bare-add"}, inTerminal},

	// What each assembly routine gains over its portable twin.
	{"`Fill`", "Fill", "atomicgen", ourTwin, inTerminal},
	{"Base58 append", "Base58Append", "atomicgen", ourTwin, inTerminal},
	{"Base58 parse", "Base58Parse", "atomicgen", ourTwin, inTerminal},
	{"ULID append", "ULIDAppend", "atomicgen", ourTwin, inTerminal},
	{"ULID parse", "ULIDParse", "atomicgen", ourTwin, inTerminal},
	{"UUID append", "UUIDAppend", "atomicgen", ourTwin, inTerminal},
	{"UUID parse", "UUIDParse", "atomicgen", ourTwin, inTerminal},

	// What reserving a block gains.
	{"counter, PostgreSQL row", "CounterPostgres", "row", []string{"row-singly"}, inTerminal},
	{"counter, PostgreSQL sequence", "CounterPostgres", "sequence", []string{"sequence-singly"}, inTerminal},
	{"counter, Redis", "CounterRedis", "incrby", []string{"incrby-singly"}, inTerminal},
}

// labels name, for people, whatever a row can be against.
var labels = map[string]string{
	"bwmarrin":    "bwmarrin/snowflake",
	"gofrs":       "gofrs/uuid",
	"google":      "google/uuid",
	"google-kept": "google/uuid, allocating",
	"google-pool": "google/uuid, pooled",
	"influxdb":    "InfluxDB's snowflake",
	"jetify":      "jetify/typeid",
	"ksuid":       "segmentio/ksuid",
	"mr-tron":     "mr-tron/base58",
	"oklog":       "oklog/ulid",
	"phuslu":      "phuslu/log's XID",
	"sonyflake":   "sony/sonyflake",
	"standard":    "Go's `uuid`",
	"strconv":     "strconv",
	"xid":         "rs/xid",

	"atomicgen" + purego: "`purego`",
	"atomicgen":          "the `New` function",
	"coarse":             "one coarse generator",
	"generator":          "`Next`",
	"next":               "`Next`",
	"singly":             "single calls",
	"one":                "one goroutine",

	"bare-add":         "bare atomic add",
	"bare-cas":         "bare CAS",
	"bare-counter-cas": "bare counter + CAS",
	"bare-error":       "a bare `ParseError`",
	"bare-parts":       "bare shifts into a `Parts`",
	"bare-vdso-cas":    "bare vDSO + CAS",
	"incr":             "a bare `INCR` each",
	"nextval":          "a bare `nextval` each",
	"incrby-singly":    "blocks of 1",
	"row-singly":       "blocks of 1",
	"sequence-singly":  "blocks of 1",
}

// ourImpls matches the sub-benchmarks that measure this library alone.
const ourImpls = "^impl=(atomicgen|coarse|one|two|random|source|fill)$"

// implName matches an impl= name, and then any GOMAXPROCS suffix and a space.
var implName = regexp.MustCompile(`(/impl=[a-z0-9-]*?[a-z][a-z0-9]*)((?:-[0-9]+)?\s)`)

// needsPurego reports whether any row reads a benchmark's purego results.
func needsPurego(benchmark string) bool {
	return slices.ContainsFunc(rows, func(r row) bool {
		return r.benchmark == benchmark && (strings.HasSuffix(r.ours, purego) || slices.Equal(r.against, ourTwin))
	})
}

// hasRow reports whether any row, or the sustained rate, reads a benchmark.
func hasRow(benchmark string) bool {
	return benchmark == "Sustained" || slices.ContainsFunc(rows, func(r row) bool { return r.benchmark == benchmark })
}

func usesServer(benchmark string) bool {
	return strings.HasSuffix(benchmark, "Postgres") || strings.HasSuffix(benchmark, "Redis")
}

// length gives more time to the benchmarks that must span many ticks or commits.
func (s settings) length(benchmark string) time.Duration {
	if usesServer(benchmark) || benchmark == "Sustained" {
		return 6 * s.benchtime
	}
	return s.benchtime
}
