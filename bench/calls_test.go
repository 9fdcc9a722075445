package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	gofrs "github.com/gofrs/uuid/v5"
	google "github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/atomicgen/atomicgen"
)

// These time the calls that the other files do not, each beside the fastest peer that
// does the same. Both sides pay for one indirect call, so a ratio here is nearer 1 than
// it would be in a loop of the call alone.

// A call works on the i-th input, and returns some of its result so that it stays alive.
type call func(i uint) byte

func versus(b *testing.B, ours call, peer string, theirs call) {
	b.Run("impl=atomicgen", ours.benchmark)
	b.Run("impl="+peer, theirs.benchmark)
}

func (c call) benchmark(b *testing.B) {
	var sum byte
	for i := range uint(b.N) {
		sum += c(i % inputs)
	}
	keep(sum)
}

var (
	ids, idTexts     = varied(snowflakeAt)
	ulids, ulidTexts = varied(atomicgen.ULIDAt)
	uuids, uuidTexts = varied(atomicgen.UUIDv7At)
	kairoses, _      = varied(atomicgen.KairosAt)
	times            = mapped(ulids, atomicgen.ULID.Time)
)

func mapped[T, U any](from *[inputs]T, f func(T) U) *[inputs]U {
	to := new([inputs]U)
	for i := range from {
		to[i] = f(from[i])
	}
	return to
}

// These make a result outlive its call, as a caller's would.
var (
	keptString string
	keptTime   time.Time
	keptError  error
)

func text(s string) byte      { keptString = s; return s[0] }
func raw(b []byte) byte       { keptText = b; return b[0] }
func moment(t time.Time) byte { keptTime = t; return 0 }

func refused[T any](_ T, err error) byte {
	if keptError = err; err == nil {
		panic("bad input was accepted")
	}
	return 0
}

func accepted(err error) byte {
	if err != nil {
		panic(err)
	}
	return 0
}

func isTrue(ok bool) byte {
	if ok {
		return 1
	}
	return 0
}

// Making IDs.

func fewIDs[T any](b *testing.B, n int, fill func([]T), single func() T) {
	batch := make([]T, n)
	versus(b, func(uint) byte { fill(batch); return 0 }, "singly", func(uint) byte {
		for i := range batch {
			batch[i] = single()
		}
		return 0
	})
}

func BenchmarkFill1UUIDv7(b *testing.B)  { fewIDs(b, 1, atomicgen.FillUUIDv7, atomicgen.NewUUIDv7) }
func BenchmarkFill3UUIDv7(b *testing.B)  { fewIDs(b, 3, atomicgen.FillUUIDv7, atomicgen.NewUUIDv7) }
func BenchmarkFill7UUIDv7(b *testing.B)  { fewIDs(b, 7, atomicgen.FillUUIDv7, atomicgen.NewUUIDv7) }
func BenchmarkFill16UUIDv7(b *testing.B) { fewIDs(b, 16, atomicgen.FillUUIDv7, atomicgen.NewUUIDv7) }
func BenchmarkFill1ULID(b *testing.B)    { fewIDs(b, 1, atomicgen.FillULID, atomicgen.NewULID) }
func BenchmarkFill1Kairos(b *testing.B)  { fewIDs(b, 1, atomicgen.FillKairos, atomicgen.NewKairos) }
func BenchmarkFill1UUIDv4(b *testing.B)  { fewIDs(b, 1, atomicgen.FillUUIDv4, atomicgen.NewUUIDv4) }

func fewSnowflakes(b *testing.B, n int) {
	g := newGenerator(b, wide, 0)
	fewIDs(b, n, func(batch []atomicgen.ID) { must(g.Fill(batch)) }, func() atomicgen.ID { return must(g.Next()) })
}

func BenchmarkFill1ID(b *testing.B) { fewSnowflakes(b, 1) }
func BenchmarkFill3ID(b *testing.B) { fewSnowflakes(b, 3) }

func BenchmarkULIDAt(b *testing.B) {
	versus(b, func(i uint) byte { return must(atomicgen.ULIDAt(times[i]))[15] },
		"oklog", func(i uint) byte { return ulid.MustNewDefault(times[i])[15] })
}

func BenchmarkUUIDv7At(b *testing.B) {
	versus(b, func(i uint) byte { return must(atomicgen.UUIDv7At(times[i]))[15] },
		"gofrs", func(i uint) byte { return must(gofrs.NewV7AtTime(times[i]))[15] })
}

func BenchmarkUUIDv5(b *testing.B) {
	versus(b, func(i uint) byte { return atomicgen.NewUUIDv5(atomicgen.NamespaceURL, uuidTexts[i])[15] },
		"google", func(i uint) byte { return google.NewSHA1(google.NameSpaceURL, []byte(uuidTexts[i]))[15] })
}

// Reading an ID's fields.

func BenchmarkDecompose(b *testing.B) {
	versus(b, func(i uint) byte {
		p := atomicgen.Snowflake.Decompose(ids[i])
		return moment(p.Time) + byte(p.Worker+p.Sequence)
	}, "bwmarrin", func(i uint) byte {
		id := snowflake.ID(ids[i])
		return moment(time.UnixMilli(id.Time())) + byte(id.Node()+id.Step())
	})
	b.Run("impl=bare-parts", call(func(i uint) byte {
		p := bareParts(time.UnixMilli(int64(ids[i]>>22)+1672531200000), ids[i])
		return moment(p.Time) + byte(p.Worker+p.Sequence)
	}).benchmark)
}

// bareParts is the least that any function returning a Parts can do. It is inlined, and
// its layout is constant. To assign its result to a variable still copies the struct
// through memory, which stalls the CPU.
func bareParts(t time.Time, id atomicgen.ID) atomicgen.Parts {
	return atomicgen.Parts{Time: t, Worker: int(id >> 12 & 1023), Sequence: int(id & 4095)}
}

func BenchmarkDecomposeTime(b *testing.B) {
	versus(b, func(i uint) byte { return moment(atomicgen.Snowflake.Decompose(ids[i]).Time) },
		"bwmarrin", func(i uint) byte { return moment(time.UnixMilli(snowflake.ID(ids[i]).Time())) })
}

func BenchmarkUUIDTime(b *testing.B) {
	versus(b, func(i uint) byte { t, _ := uuids[i].Time(); return moment(t) },
		"google", func(i uint) byte { return moment(time.Unix(google.UUID(uuids[i]).Time().UnixTime())) })
}

func BenchmarkULIDTime(b *testing.B) {
	versus(b, func(i uint) byte { return moment(ulids[i].Time()) }, "oklog", func(i uint) byte { return moment(ulid.ULID(ulids[i]).Timestamp()) })
}

func BenchmarkKairosTime(b *testing.B) {
	versus(b, func(i uint) byte { return moment(kairoses[i].Time()) }, "oklog", func(i uint) byte { return moment(ulid.ULID(ulids[i]).Timestamp()) })
}

func BenchmarkULIDCompare(b *testing.B) {
	versus(b, func(i uint) byte { return byte(ulids[i].Compare(ulids[i^1])) },
		"oklog", func(i uint) byte { return byte(ulid.ULID(ulids[i]).Compare(ulid.ULID(ulids[i^1]))) })
}

func BenchmarkULIDIsZero(b *testing.B) {
	versus(b, func(i uint) byte { return isTrue(ulids[i].IsZero()) }, "oklog", func(i uint) byte { return isTrue(ulid.ULID(ulids[i]).IsZero()) })
}

// Writing text and bytes.

func BenchmarkIDString(b *testing.B) {
	versus(b, func(i uint) byte { return text(ids[i].String()) }, "bwmarrin", func(i uint) byte { return text(snowflake.ID(ids[i]).String()) })
}

func BenchmarkShortIDString(b *testing.B) {
	versus(b, func(i uint) byte { return text((ids[i] >> 12).String()) }, "bwmarrin", func(i uint) byte { return text(snowflake.ID(ids[i] >> 12).String()) })
}

func BenchmarkIDBase58(b *testing.B) {
	versus(b, func(i uint) byte { return text(ids[i].Base58()) }, "bwmarrin", func(i uint) byte { return text(snowflake.ID(ids[i]).Base58()) })
}

func BenchmarkIDBase32(b *testing.B) {
	versus(b, func(i uint) byte { return text(ids[i].Base32()) }, "bwmarrin", func(i uint) byte { return text(snowflake.ID(ids[i]).Base32()) })
}

func BenchmarkIDBytes(b *testing.B) {
	versus(b, func(i uint) byte { return raw(ids[i].Bytes()) }, "bwmarrin", func(i uint) byte { b := snowflake.ID(ids[i]).IntBytes(); return raw(b[:]) })
}

func BenchmarkUUIDString(b *testing.B) {
	versus(b, func(i uint) byte { return text(uuids[i].String()) }, "google", func(i uint) byte { return text(google.UUID(uuids[i]).String()) })
}

func BenchmarkULIDString(b *testing.B) {
	versus(b, func(i uint) byte { return text(ulids[i].String()) }, "oklog", func(i uint) byte { return text(ulid.ULID(ulids[i]).String()) })
}

func BenchmarkUUIDMarshalBinary(b *testing.B) {
	versus(b, func(i uint) byte { return raw(must(uuids[i].MarshalBinary())) },
		"google", func(i uint) byte { return raw(must(google.UUID(uuids[i]).MarshalBinary())) })
}

func printed[T any](format string, v T) byte { return byte(must(fmt.Fprintf(io.Discard, format, v))) }

func formatID(b *testing.B, format string) {
	versus(b, func(i uint) byte { return printed(format, ids[i]) }, "bwmarrin", func(i uint) byte { return printed(format, snowflake.ID(ids[i])) })
}

func BenchmarkIDFormatD(b *testing.B) { formatID(b, "%d") }
func BenchmarkIDFormatV(b *testing.B) { formatID(b, "%v") }
func BenchmarkIDFormatQ(b *testing.B) { formatID(b, "%q") }
func BenchmarkIDFormatX(b *testing.B) { formatID(b, "%x") }

func formatUUID(b *testing.B, format string) {
	versus(b, func(i uint) byte { return printed(format, uuids[i]) }, "google", func(i uint) byte { return printed(format, google.UUID(uuids[i])) })
}

func BenchmarkUUIDFormatV(b *testing.B) { formatUUID(b, "%v") }
func BenchmarkUUIDFormatQ(b *testing.B) { formatUUID(b, "%q") }

func BenchmarkIDMarshalJSON(b *testing.B) {
	theirs := mapped(ids, func(id atomicgen.ID) snowflake.ID { return snowflake.ID(id) })
	versus(b, func(uint) byte { return must(json.Marshal(ids[:page]))[0] }, "bwmarrin", func(uint) byte { return must(json.Marshal(theirs[:page]))[0] })
}

// Reading text and bytes.

func BenchmarkIDUnmarshalJSON(b *testing.B) {
	data, ours, theirs := must(json.Marshal(ids[:page])), make([]atomicgen.ID, page), make([]snowflake.ID, page)
	versus(b, func(uint) byte { return accepted(json.Unmarshal(data, &ours)) }, "bwmarrin", func(uint) byte { return accepted(json.Unmarshal(data, &theirs)) })
}

func BenchmarkShortIDParse(b *testing.B) {
	texts := mapped(idTexts, func(s string) string { return s[:6] })
	versus(b, func(i uint) byte { return byte(must(atomicgen.ParseID(texts[i]))) }, "bwmarrin", func(i uint) byte { return byte(must(snowflake.ParseString(texts[i]))) })
}

func BenchmarkIDParseBase58(b *testing.B) {
	ours, theirs := mapped(ids, atomicgen.ID.Base58), mapped(ids, func(id atomicgen.ID) []byte { return []byte(snowflake.ID(id).Base58()) })
	versus(b, func(i uint) byte { return byte(must(atomicgen.ParseIDBase58(ours[i]))) }, "bwmarrin", func(i uint) byte { return byte(must(snowflake.ParseBase58(theirs[i]))) })
}

func BenchmarkIDParseBase32(b *testing.B) {
	ours, theirs := mapped(ids, atomicgen.ID.Base32), mapped(ids, func(id atomicgen.ID) []byte { return []byte(snowflake.ID(id).Base32()) })
	versus(b, func(i uint) byte { return byte(must(atomicgen.ParseIDBase32(ours[i]))) }, "bwmarrin", func(i uint) byte { return byte(must(snowflake.ParseBase32(theirs[i]))) })
}

func parseUUIDs(b *testing.B, spell func(string) string) {
	texts := mapped(uuidTexts, spell)
	versus(b, func(i uint) byte { return must(atomicgen.ParseUUID(texts[i]))[15] }, "google", func(i uint) byte { return must(google.Parse(texts[i]))[15] })
}

func BenchmarkUUIDParseDigits(b *testing.B) {
	parseUUIDs(b, func(s string) string { return strings.ReplaceAll(s, "-", "") })
}
func BenchmarkUUIDParseBraces(b *testing.B) {
	parseUUIDs(b, func(s string) string { return "{" + s + "}" })
}
func BenchmarkUUIDParseURN(b *testing.B) {
	parseUUIDs(b, func(s string) string { return "urn:uuid:" + s })
}

func BenchmarkULIDParseLowerCase(b *testing.B) {
	texts := mapped(ulidTexts, strings.ToLower)
	versus(b, func(i uint) byte { return must(atomicgen.ParseULID(texts[i]))[15] }, "oklog", func(i uint) byte { return must(ulid.ParseStrict(texts[i]))[15] })
}

// No peer reads these two forms of a Kairos, so they are timed against the like of a ULID or a UUID.

func BenchmarkKairosParseBase32(b *testing.B) {
	texts := mapped(kairoses, atomicgen.Kairos.Base32)
	versus(b, func(i uint) byte { return must(atomicgen.ParseKairos(texts[i]))[15] }, "oklog", func(i uint) byte { return must(ulid.ParseStrict(ulidTexts[i]))[15] })
}

func BenchmarkKairosParseHex(b *testing.B) {
	texts := mapped(kairoses, atomicgen.Kairos.Hex)
	versus(b, func(i uint) byte { return must(atomicgen.ParseKairos(texts[i]))[15] }, "google", func(i uint) byte { return must(google.Parse(uuidTexts[i]))[15] })
}

func BenchmarkUUIDUnmarshalBinary(b *testing.B) {
	ours, theirs := new(atomicgen.UUID), new(google.UUID)
	versus(b, func(i uint) byte { return accepted(ours.UnmarshalBinary(uuids[i][:])) }, "google", func(i uint) byte { return accepted(theirs.UnmarshalBinary(uuids[i][:])) })
}

func BenchmarkUUIDScanBytes(b *testing.B) {
	ours, theirs := new(atomicgen.UUID), new(google.UUID)
	values := mapped(uuids, func(u atomicgen.UUID) any { return u.Bytes() })
	versus(b, func(i uint) byte { return accepted(ours.Scan(values[i])) }, "google", func(i uint) byte { return accepted(theirs.Scan(values[i])) })
}

// Refusing bad input.

// spoil puts a character that no alphabet has in the middle of a text.
func spoil(s string) string { return s[:len(s)/2+1] + "!" + s[len(s)/2+2:] }

func shorten(s string) string { return s[1:] }

func refuseUUIDs(b *testing.B, damage func(string) string) {
	texts := mapped(uuidTexts, damage)
	versus(b, func(i uint) byte { return refused(atomicgen.ParseUUID(texts[i])) }, "google", func(i uint) byte { return refused(google.Parse(texts[i])) })
	// This is the least that a parser can do whose error shows the input.
	b.Run("impl=bare-error", call(func(i uint) byte { return refused(0, &atomicgen.ParseError{Input: texts[i]}) }).benchmark)
}

func BenchmarkUUIDRefuseCharacter(b *testing.B) { refuseUUIDs(b, spoil) }
func BenchmarkUUIDRefuseLength(b *testing.B)    { refuseUUIDs(b, shorten) }

func refuseULIDs(b *testing.B, damage func(string) string) {
	texts := mapped(ulidTexts, damage)
	versus(b, func(i uint) byte { return refused(atomicgen.ParseULID(texts[i])) }, "oklog", func(i uint) byte { return refused(ulid.ParseStrict(texts[i])) })
}

func BenchmarkULIDRefuseCharacter(b *testing.B) { refuseULIDs(b, spoil) }
func BenchmarkULIDRefuseLength(b *testing.B)    { refuseULIDs(b, shorten) }

func BenchmarkIDRefuseCharacter(b *testing.B) {
	texts := mapped(idTexts, spoil)
	versus(b, func(i uint) byte { return refused(atomicgen.ParseID(texts[i])) }, "bwmarrin", func(i uint) byte { return refused(snowflake.ParseString(texts[i])) })
}
