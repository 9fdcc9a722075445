package main

import (
	"regexp"
	"strings"
	"time"
)

// ourRows matches the rows that measure this library alone.
const ourRows = "^impl=(atomicgen|coarse|one|two)$"

// implName matches an impl= name, and then any GOMAXPROCS suffix and a space.
var implName = regexp.MustCompile(`(/impl=[a-z0-9-]*?[a-z][a-z0-9]*)((?:-[0-9]+)?\s)`)

func usesServer(benchmark string) bool {
	return strings.HasSuffix(benchmark, "Postgres") || strings.HasSuffix(benchmark, "Redis")
}

// length gives more time to the benchmarks that must span many ticks or commits.
func (s settings) length(benchmark string) time.Duration {
	if usesServer(benchmark) || strings.HasSuffix(benchmark, "Sustained") {
		return 6 * s.benchtime
	}
	return s.benchtime
}

// A row is one ratio: how many times faster ours is than theirs.
type row struct {
	what, benchmark, ours, theirs string
	peer                          string // for people
	// must and goal are the ratios required and hoped for, or 0.
	must, goal float64
	headline   bool
}

var rows = []row{
	{"`Next`", "Next", "atomicgen", "bwmarrin", "bwmarrin/snowflake", 2.5, 3, true},
	{"`Next`, coarse clock", "Next", "coarse", "bwmarrin", "bwmarrin/snowflake", 7, 10, true},
	{"`Next`, two goroutines", "TwoGoroutines", "atomicgen", "bwmarrin", "bwmarrin/snowflake", 1.4, 2, true},
	{"`Next`, first call of a tick", "FirstOfTick", "atomicgen", "bwmarrin", "bwmarrin/snowflake", 1, 0, false},
	{"`Next`, Sonyflake layout", "Sonyflake", "atomicgen", "sonyflake", "sony/sonyflake", 0, 0, false},
	{"`Next`", "Next", "atomicgen", "bare-counter-cas", "bare counter + CAS", 0, 1 / 1.15, false},
	{"`Next`, coarse clock", "Next", "coarse", "bare-cas", "bare CAS", 0, 1 / 1.25, false},
	{"`Next`, `purego`", "Next", "atomicgen-purego", "bare-vdso-cas", "bare vDSO + CAS", 0, 0, false},
	{"`Next`, `purego`", "Next", "atomicgen-purego", "bwmarrin", "bwmarrin/snowflake", 0, 0, false},
	{"`Fill`, for each ID", "Fill", "atomicgen", "next", "`Next`", 40, 100, false},
	{"`Pool`, two goroutines", "Pool", "two", "one", "one goroutine", 1.8, 0, false},
	{"`Lease.Next`", "Lease", "atomicgen", "generator", "`Next`", 1 / 1.1, 0, false},

	{"`NewKairos`", "NewKairos", "atomicgen", "xid", "rs/xid", 3, 4, true},
	{"`NewKairos`", "NewKairos", "atomicgen", "ksuid", "segmentio/ksuid", 0, 0, false},
	{"`NewULID`", "NewULID", "atomicgen", "oklog", "oklog/ulid", 4, 0, true},
	{"`NewUUIDv7`", "NewUUIDv7", "atomicgen", "google", "google/uuid", 6, 0, false},
	{"`NewUUIDv7`", "NewUUIDv7", "atomicgen", "google-pool", "google/uuid, pooled", 0, 0, true},
	{"`NewUUIDv7`", "NewUUIDv7", "atomicgen", "gofrs", "gofrs/uuid", 0, 0, false},
	{"`NewUUIDv4`", "NewUUIDv4", "atomicgen", "google", "google/uuid", 1.2, 0, false},
	{"`NewUUIDv4`", "NewUUIDv4", "atomicgen", "google-pool", "google/uuid, pooled", 0, 0, false},
	{"`NewUUIDv4`", "NewUUIDv4", "atomicgen", "gofrs", "gofrs/uuid", 0, 0, false},

	{"Base58 append", "Base58Append", "atomicgen", "mr-tron", "mr-tron/base58", 10, 15, true},
	{"Base58 parse", "Base58Parse", "atomicgen", "mr-tron", "mr-tron/base58", 10, 15, true},
	{"ULID append", "ULIDAppend", "atomicgen", "oklog", "oklog/ulid", 3, 0, false},
	{"ULID parse", "ULIDParse", "atomicgen", "oklog", "oklog/ulid", 3, 0, false},
	{"UUID parse", "UUIDParse", "atomicgen", "google", "google/uuid", 4, 0, true},
	{"UUID parse", "UUIDParse", "atomicgen", "gofrs", "gofrs/uuid", 0, 0, false},
	{"decimal append", "DecimalAppend", "atomicgen", "strconv", "strconv", 2, 0, false},
	{"decimal parse", "DecimalParse", "atomicgen", "strconv", "strconv", 3, 0, false},

	{"`Fill`", "Fill", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},
	{"Base58 append", "Base58Append", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},
	{"Base58 parse", "Base58Parse", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},
	{"ULID append", "ULIDAppend", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},
	{"ULID parse", "ULIDParse", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},
	{"UUID parse", "UUIDParse", "atomicgen", "atomicgen-purego", "`purego`", 1, 0, false},

	{"counter, within a block", "CounterInBlock", "atomicgen", "bare-add", "bare atomic add", 0.5, 0, false},
	{"counter, PostgreSQL row", "CounterPostgres", "row", "row-singly", "blocks of 1", 300, 0, false},
	{"counter, PostgreSQL sequence", "CounterPostgres", "sequence", "sequence-singly", "blocks of 1", 300, 0, false},
	{"counter, Redis", "CounterRedis", "incrby", "incrby-singly", "blocks of 1", 300, 0, false},
	{"counter, PostgreSQL row", "CounterPostgres", "row", "nextval", "a bare `nextval` each", 0, 0, false},
	{"counter, PostgreSQL sequence", "CounterPostgres", "sequence", "nextval", "a bare `nextval` each", 0, 0, false},
	{"counter, Redis", "CounterRedis", "incrby", "incr", "a bare `INCR` each", 0, 0, false},
}
