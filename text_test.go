package atomicgen

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/atomicgen/atomicgen/internal/guardpage"
)

// A form is one text form of one type, with a plain description of it from
// which math/big gives the reference result.
type form struct {
	name   string
	digits string
	width  int // 0 if it varies
	bits   int
	format func(uint128) string
	parse  func(string) (uint128, error)
}

func idForm(name, digits string, width int, format func(ID) string, parse func(string) (ID, error)) form {
	return form{name, digits, width, 63,
		func(u uint128) string { return format(ID(u.lo)) },
		func(s string) (uint128, error) { id, err := parse(s); return uint128{0, uint64(id)}, err }}
}

func kairosForm(name, digits string, width int, format func(Kairos) string) form {
	return form{name, digits, width, kairosBits,
		func(u uint128) string { return format(u.bytes()) },
		func(s string) (uint128, error) { k, err := ParseKairos(s); return k.bits(), err }}
}

// The alphabets are spelt out again so that a slip in the real ones shows.
const (
	bitcoin = "123456789" + "ABCDEFGH" + "JKLMN" + "PQRSTUVWXYZ" + "abcdefghijk" + "mnopqrstuvwxyz"
	base32  = "0123456789" + "ABCDEFGH" + "JK" + "MN" + "PQRST" + "VWXYZ"
)

var (
	decimalForms = []form{idForm("ID", "0123456789", 0, ID.String, ParseID)}
	base58Forms  = []form{
		idForm("ID/Base58", bitcoin, 11, ID.Base58, ParseIDBase58),
		kairosForm("Kairos", bitcoin, 18, Kairos.String),
	}
	crockfordForms = []form{
		idForm("ID/Base32", base32, 13, ID.Base32, ParseIDBase32),
		kairosForm("Kairos/Base32", base32, 22, Kairos.Base32),
		{"ULID", base32, 26, 128,
			func(u uint128) string { return ULID(u.bytes()).String() },
			func(s string) (uint128, error) { u, err := ParseULID(s); return u.bits(), err }},
	}
	hexForms = []form{
		kairosForm("Kairos/Hex", "0123456789ABCDEF", 27, Kairos.Hex),
		{"UUID", "0123456789abcdef", 36, 128,
			func(u uint128) string { return UUID(u.bytes()).String() },
			func(s string) (uint128, error) { u, err := ParseUUID(s); return u.bits(), err }},
	}
	allForms = [][]form{decimalForms, base58Forms, crockfordForms, hexForms}
)

func (u uint128) big() *big.Int {
	b := u.bytes()
	return new(big.Int).SetBytes(b[:])
}

func (f form) fit(n *big.Int) uint128 {
	var b [16]byte
	new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(f.bits))).FillBytes(b[:])
	return uint128From(&b)
}

func (f form) isDash(i int) bool { return f.width == 36 && (i == 8 || i == 13 || i == 18 || i == 23) }

func (f form) slowFormat(u uint128) string {
	if f.width == 0 {
		return u.big().String()
	}
	text, n, digit := make([]byte, f.width), u.big(), new(big.Int)
	for i := f.width - 1; i >= 0; i-- {
		if f.isDash(i) {
			text[i] = '-'
			continue
		}
		n.DivMod(n, big.NewInt(int64(len(f.digits))), digit)
		text[i] = f.digits[digit.Int64()]
	}
	return string(text)
}

// slowDigit returns the value of a character, or -1. Only Base58 minds case.
func (f form) slowDigit(c byte) int {
	if f.digits == bitcoin || c >= utf8.RuneSelf {
		return strings.IndexByte(f.digits, c)
	}
	upper := strings.ToUpper(string(c))
	switch {
	case f.digits == base32 && upper == "O":
		return 0
	case f.digits == base32 && (upper == "I" || upper == "L"):
		return 1
	}
	return strings.Index(strings.ToUpper(f.digits), upper)
}

// slowParse returns the value of text of the right length, or else the cause
// and position that the parser must report.
func (f form) slowParse(s string) (u uint128, position int, cause error) {
	n := new(big.Int)
	for i, c := range []byte(s) {
		if f.isDash(i) && c == '-' {
			continue
		}
		digit := f.slowDigit(c)
		if digit < 0 || f.isDash(i) {
			return u, i + 1, ErrCharacter
		}
		n.Add(n.Mul(n, big.NewInt(int64(len(f.digits)))), big.NewInt(int64(digit)))
	}
	if n.BitLen() > f.bits {
		return u, 0, ErrRange
	}
	return f.fit(n), 0, nil
}

// checkValues checks the round trip, the reference and the order of two values.
func (f form) checkValues(t *testing.T, a, b uint128) {
	t.Helper()
	a, b = f.fit(a.big()), f.fit(b.big())
	text := f.format(a)
	if back, err := f.parse(text); text != f.slowFormat(a) || back != a || err != nil {
		t.Fatalf("%s: %x is %s, want %s; it came back as %x, %v", f.name, a, text, f.slowFormat(a), back, err)
	}
	if f.width != 0 && strings.Compare(text, f.format(b)) != a.compare(b) {
		t.Fatalf("%s: %s and %s do not sort as their values do", f.name, text, f.format(b))
	}
}

// checkText checks that any text gets the reference's value or error.
func (f form) checkText(t *testing.T, s string) {
	t.Helper()
	got, err := f.parse(s)
	var refused *ParseError
	if err != nil && (!errors.As(err, &refused) || got != uint128{} || len(err.Error()) > 400) {
		t.Fatalf("%s: %q gave %x, %v", f.name, s, got, err)
	}
	if s == "" || f.width == 0 && len(s) > 19 {
		wantError(t, err, ErrLength)
		return
	}
	if f.width != 0 && len(s) != f.width { // it may be another form of the type
		return
	}
	want, position, cause := f.slowParse(s)
	if got != want || !errors.Is(err, cause) || err != nil && refused.Position != position {
		t.Fatalf("%s: %q gave %x, %v; want %x, %v at %d", f.name, s, got, err, want, cause, position)
	}
}

func eachForm(t *testing.T, check func(t *testing.T, f form)) {
	eachTier(t, func(t *testing.T) {
		for _, forms := range allForms {
			for _, f := range forms {
				check(t, f)
			}
		}
	})
}

func TestCodecsMatchReference(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := rand.New(rand.NewPCG(3, 4))
		random := func() uint128 { return f.fit(new(big.Int).Rsh(uint128{r.Uint64(), r.Uint64()}.big(), r.UintN(128))) }
		for range 3000 {
			f.checkValues(t, random(), random())
		}
		// Carries: each side of every multiple of a power of the base, and of 2.
		for _, base := range []int64{int64(len(f.digits)), 2} {
			for power := big.NewInt(1); power.BitLen() <= f.bits+1; power.Mul(power, big.NewInt(base)) {
				for digit := range base {
					n := new(big.Int).Mul(power, big.NewInt(digit))
					above, below := f.fit(n), f.fit(n.Sub(n, big.NewInt(1)))
					f.checkValues(t, above, below)
					f.checkValues(t, below, above)
				}
			}
		}
	})
}

func TestEveryByteInEveryPosition(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		texts := []string{f.format(f.fit(uint128{0x123456789abcdef, 0xfedcba9876543210}.big()))}
		for n := 1; f.width == 0 && n < 19; n++ {
			texts = append(texts, texts[0][:n])
		}
		for _, text := range texts {
			for i := range len(text) {
				for c := range 256 {
					f.checkText(t, text[:i]+string([]byte{byte(c)})+text[i+1:])
				}
			}
		}
	})
}

// The vector encoder's fractions are least exact at the top of a limb's range,
// and a low limb's is furthest off under a large high one.
func TestBase58LimbsAreExact(t *testing.T) {
	for x := uint64(pow58to5 - 1); x > 1<<16; x -= 1 + (pow58to5-x)>>14 {
		both := x*pow58to5 + x
		for _, u := range []uint128{{0, both}, {x << 11, both}, {0, x * pow58to5}, {0, pow58to10 - x}} {
			var got, want [base58Len128]byte
			k := Kairos(u.bytes())
			if errOf(putBase58(got[:], &k)) != nil || errOf(putBase58Generic(want[:], &k)) != nil || got != want {
				t.Fatalf("%x is %s, want %s", u, got, want)
			}
		}
	}
}

// The quotient's estimate is too low just above a multiple of the divisor.
func TestBase58DivisionIsExact(t *testing.T) {
	f, r := base58Forms[1], rand.New(rand.NewPCG(5, 6))
	eachTier(t, func(t *testing.T) {
		for range 2000 {
			n := new(big.Int).Mul(big.NewInt(r.Int64N(1<<kairosBits/pow58to10)), big.NewInt(pow58to10))
			above := f.fit(new(big.Int).Add(n, big.NewInt(r.Int64N(1<<r.UintN(52)))))
			below := f.fit(n.Sub(n, big.NewInt(1)))
			f.checkValues(t, above, below)
			f.checkValues(t, below, above)
		}
	})
}

// The word-wide decoders let one character carry into the next, so a bad
// character must not be able to hide another.
func TestEveryPairOfNeighbours(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		text := []byte("00000000-0000-0000-0000-000000000000")
		for pair := range 1 << 16 {
			text[0], text[1] = byte(pair>>8), byte(pair)
			want, wantErr := hex.DecodeString(string(text[:2]))
			got, err := ParseUUID(view(text))
			if (err == nil) != (wantErr == nil) || err == nil && got != (UUID{want[0]}) {
				t.Fatalf("%q gave %s, %v", text, got, err)
			}
		}
	})
}

func TestDecimalTriplesAreExact(t *testing.T) {
	for x := int64(1e9 - 1); x > 0; x -= 1 + (1e9-x)>>14 {
		n := 9e18 - 1e18*(x%9) + x*1e9 + x
		if n > 0 && ID(n).String() != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is %s", n, ID(n))
		}
	}
}

func TestCodecsStayInBounds(t *testing.T) {
	page := guardpage.Bytes(t, 1)
	edges := func(n int) [][]byte { return [][]byte{page[:n:n], page[len(page)-n:]} }
	eachForm(t, func(t *testing.T, f form) {
		want := f.fit(uint128{math.MaxUint64, math.MaxUint64}.big())
		text := f.format(want)
		for _, edge := range edges(len(text)) {
			copy(edge, text)
			if got, err := f.parse(view(edge)); got != want || err != nil {
				t.Errorf("%s: %x, %v", f.name, got, err)
			}
		}
	})
	eachTier(t, func(t *testing.T) {
		values := []textual{NewKairos(), NewULID(), NewUUIDv4()}
		for n := ID(1); n < math.MaxInt64/10; n = n*10 + 2 {
			values = append(values, n, n*9)
		}
		for _, v := range values {
			text := v.String()
			for _, edge := range append(edges(len(text)), page[100:200]) {
				clear(page)
				got := must(v.AppendText(edge[:0]))
				if string(got) != text || bytes.Count(page, []byte{0}) != len(page)-len(text) {
					t.Errorf("appending %s gave %s, or wrote outside it", text, got)
				}
			}
		}
	})
}

func TestParseErrors(t *testing.T) {
	const uuid = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
	for _, good := range []error{
		errOf(ParseKairos("jeScHwzWnNz3fb1M6n")), errOf(ParseULID("7ZZZZZZZZZZZZZZZZZZZZZZZZZ")), errOf(ParseID("9223372036854775807")),
	} {
		wantError(t, good, nil)
	}
	for _, s := range []string{"{" + uuid + "}", "urn:uuid:" + uuid, "URN:UUID:" + strings.ToUpper(uuid), strings.ReplaceAll(uuid, "-", "")} {
		if got := MustParseUUID(s).String(); got != uuid {
			t.Errorf("%s is %s", s, got)
		}
	}
	for _, c := range []struct {
		err, cause error
		message    string
	}{
		{errOf(ParseKairos("jeScHwzWnNz3fb1M6o")), ErrRange, "does not fit in 105 bits"},
		{errOf(ParseULID("80000000000000000000000000")), ErrRange, "does not fit in 128 bits"},
		{errOf(ParseID("9223372036854775808")), ErrRange, "does not fit in 63 bits"},
		{errOf(ParseKairos("1vBbzpLQ6b4pyJQr0k")), ErrCharacter, `atomicgen: parse Kairos "1vBbzpLQ6b4pyJQr0k": '0' at position 17 is not Base58`},
		{errOf(ParseID("+1")), ErrCharacter, "'+' at position 1 is not a digit"},
		{errOf(ParseID("12é")), ErrCharacter, "'é' at position 3"},
		{errOf(ParseID("1\xff")), ErrCharacter, "byte 0xff at position 2"},
		{errOf(ParseID("")), ErrLength, "length is 0"},
		{errOf(ParseIDBase32("1")), ErrLength, "want 13"},
		{errOf(ParseIDBase58("1")), ErrLength, "want 11"},
		{errOf(ParseULID(strings.Repeat("0", 1<<20))), ErrLength, `0"...: length is 1048576, want 26`},
		{errOf(ParseUUID("[" + uuid + "]")), ErrCharacter, "'[' at position 1 is not '{'"},
		{errOf(ParseUUID("{" + uuid + "{")), ErrCharacter, "at position 38 is not '}'"},
		{errOf(ParseUUID("{" + uuid[:35] + "g}")), ErrCharacter, "'g' at position 37"},
		{errOf(ParseUUID("urn:uuid;" + uuid)), ErrCharacter, "';' at position 9"},
		{errOf(ParseUUID(uuid[:32])), ErrCharacter, "'-' at position 9 is not hexadecimal"},
		{errOf(ParseUUID(uuid + " ")), ErrLength, "length is 37"},
	} {
		wantError(t, c.err, c.cause)
		if !strings.Contains(c.err.Error(), c.message) {
			t.Errorf("error is %q, want %q in it", c.err, c.message)
		}
	}
}

func TestErrorKeepsItsReasonWhenItsInputIsRedacted(t *testing.T) {
	var refusal *ParseError
	if !errors.As(errOf(ParseID("12x")), &refusal) {
		t.Fatal("there is no ParseError")
	}
	refusal.Input = ""
	if got, want := refusal.Error(), `atomicgen: parse ID "": 'x' at position 3 is not a digit`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestErrorsDoNotAliasInput(t *testing.T) {
	input := []byte("12x")
	err := new(ID).UnmarshalText(input)
	clear(input)
	if !strings.Contains(err.Error(), strconv.Quote("12x")) {
		t.Errorf("reusing the buffer changed the error to %q", err)
	}
}

var keep string

func TestCodecAllocations(t *testing.T) {
	id, k, ulid, uuid := ID(676996931091701602), NewKairos(), NewULID(), NewUUIDv7()
	eachTier(t, func(t *testing.T) {
		if allocs := testing.AllocsPerRun(10, func() {
			var buffer [64]byte // the buffer must not escape either
			b := buffer[:0]
			_ = errors.Join(
				id.UnmarshalText(must(id.AppendText(b))), id.UnmarshalBinary(must(id.AppendBinary(b))),
				k.UnmarshalText(must(k.AppendText(b))), k.UnmarshalBinary(must(k.AppendBinary(b))),
				k.UnmarshalText(k.AppendBase32(b)), k.UnmarshalText(k.AppendHex(b)),
				ulid.UnmarshalText(must(ulid.AppendText(b))), ulid.UnmarshalBinary(must(ulid.AppendBinary(b))),
				uuid.UnmarshalText(must(uuid.AppendText(b))), uuid.UnmarshalBinary(must(uuid.AppendBinary(b))),
			)
			must(ParseIDBase32(string(id.AppendBase32(b))))
			must(ParseIDBase58(string(id.AppendBase58(b))))
			must(ParseUUID("{017f22e2-79b0-7cc3-98c4-dc0c0c07398f}"))
		}); allocs != 0 {
			t.Errorf("appending and parsing allocate %v times", allocs)
		}
		for i, text := range []func() string{id.String, id.Base32, id.Base58, k.String, k.Base32, k.Hex, ulid.String, uuid.String} {
			if allocs := testing.AllocsPerRun(10, func() { keep = text() }); allocs > 1 {
				t.Errorf("text form %d allocates %v times", i, allocs)
			}
		}
	})
}

const (
	someUUID   = "01234567-89ab-cdef-ABCD-EF9876543210" // with every digit, so that `make model` sees one refused
	someULID   = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
	someKairos = "1vBbzpLQ6b4pyJQr2k"
)

// BenchmarkKernels calls each kernel and its portable version directly, on local variables as
// the exported functions do. `make model` traces these loops on an emulated arm64,
// and real hardware can check it by timing them. They count down, so that a loop
// adds as little as it can to a call that takes a few cycles.
func BenchmarkKernels(b *testing.B) {
	b.Run("putUUID", func(b *testing.B) {
		v, text := MustParseUUID(someUUID), [uuidLen]byte{}
		for n := b.N; n > 0; n-- {
			putUUID(text[:], &v)
		}
	})
	b.Run("putUUIDGeneric", func(b *testing.B) {
		v, text := MustParseUUID(someUUID), [uuidLen]byte{}
		for n := b.N; n > 0; n-- {
			putUUIDGeneric(text[:], &v)
		}
	})
	b.Run("parseUUID", func(b *testing.B) {
		var v UUID
		for n := b.N; n > 0; n-- {
			_ = parseUUID(&v, someUUID)
		}
	})
	b.Run("parseUUIDGeneric", func(b *testing.B) {
		var v UUID
		for n := b.N; n > 0; n-- {
			_ = parseUUIDGeneric(&v, someUUID)
		}
	})
	b.Run("putCrockford", func(b *testing.B) {
		v, text := MustParseULID(someULID), [crockfordLen128]byte{}
		for n := b.N; n > 0; n-- {
			putCrockford(text[:], &v)
		}
	})
	b.Run("putCrockfordGeneric", func(b *testing.B) {
		v, text := MustParseULID(someULID), [crockfordLen128]byte{}
		for n := b.N; n > 0; n-- {
			putCrockfordGeneric(text[:], &v)
		}
	})
	b.Run("parseULID", func(b *testing.B) {
		var v ULID
		for n := b.N; n > 0; n-- {
			_ = parseULID(&v, someULID)
		}
	})
	b.Run("parseULIDGeneric", func(b *testing.B) {
		var v ULID
		for n := b.N; n > 0; n-- {
			_ = parseULIDGeneric(&v, someULID)
		}
	})
	b.Run("putBase58", func(b *testing.B) {
		v, text := MustParseKairos(someKairos), [base58Len128]byte{}
		for n := b.N; n > 0; n-- {
			_, _ = putBase58(text[:], &v)
		}
	})
	b.Run("putBase58Generic", func(b *testing.B) {
		v, text := MustParseKairos(someKairos), [base58Len128]byte{}
		for n := b.N; n > 0; n-- {
			_, _ = putBase58Generic(text[:], &v)
		}
	})
	b.Run("parseKairos", func(b *testing.B) {
		var v Kairos
		for n := b.N; n > 0; n-- {
			_ = parseKairos(&v, someKairos)
		}
	})
	b.Run("parseKairosGeneric", func(b *testing.B) {
		var v Kairos
		for n := b.N; n > 0; n-- {
			_ = parseKairosGeneric(&v, someKairos)
		}
	})
}

// checkSame checks that a parser's kernel and its portable version give the same error, and
// leave the same in dst, which after an error is what it had.
func checkSame[T ~[16]byte](t *testing.T, kernel, portable func(*T, string) error, s string) {
	t.Helper()
	got, want := T{0: 1, 15: 1}, T{0: 1, 15: 1}
	if err, wantErr := kernel(&got, s), portable(&want, s); got != want || !reflect.DeepEqual(err, wantErr) || err != nil && got != (T{0: 1, 15: 1}) {
		t.Fatalf("%q gave %x, %v; the portable version gave %x, %v", s, [16]byte(got), err, [16]byte(want), wantErr)
	}
}

// checkParsers compares every parser with its portable version.
func checkParsers(t *testing.T, s string) {
	t.Helper()
	checkSame(t, parseUUID, parseUUIDGeneric, s)
	checkSame(t, parseULID, parseULIDGeneric, s)
	checkSame(t, parseKairos, parseKairosGeneric, s)
}

// checkEncoders compares every encoder with its portable version, on all of b.
func checkEncoders(t *testing.T, b []byte, v *[16]byte) {
	t.Helper()
	want := bytes.Clone(b)
	compare := func(name string) {
		t.Helper()
		if !bytes.Equal(b, want) {
			t.Fatalf("%s of %x gave %q; the portable version gave %q", name, *v, b, want)
		}
	}
	putUUID(b, (*UUID)(v))
	putUUIDGeneric(want, (*UUID)(v))
	compare("putUUID")
	putCrockford(b, (*ULID)(v))
	putCrockfordGeneric(want, (*ULID)(v))
	compare("putCrockford")
	n, err := putBase58(b, (*Kairos)(v))
	if wantN, wantErr := putBase58Generic(want, (*Kairos)(v)); n != wantN || (err == nil) != (wantErr == nil) {
		t.Fatalf("putBase58 of %x gave %d, %v, unlike the portable version", *v, n, err)
	}
	compare("putBase58")
}

// Every byte goes in every position of a text and of a value, and each of those lies
// against a guard page, first at its start and then at its end.
func TestKernelsMatchGeneric(t *testing.T) {
	page, output := guardpage.Bytes(t, 1), guardpage.Bytes(t, 1)
	edges := func(page []byte, n int) [][]byte { return [][]byte{page[:n], page[len(page)-n:]} }
	everyByte := func(start string, check func(input []byte)) {
		for _, input := range edges(page, len(start)) {
			for i := range input {
				copy(input, start)
				for c := range 256 {
					input[i] = byte(c)
					check(input)
				}
			}
		}
	}
	everyByte(someUUID, func(text []byte) { checkSame(t, parseUUID, parseUUIDGeneric, view(text)) })
	everyByte(someULID, func(text []byte) { checkSame(t, parseULID, parseULIDGeneric, view(text)) })
	everyByte(someKairos, func(text []byte) { checkSame(t, parseKairos, parseKairosGeneric, view(text)) })
	kairos := MustParseKairos(someKairos)
	for _, start := range []string{string(kairos[:]), strings.Repeat("\xff", 16)} {
		everyByte(start, func(v []byte) {
			for _, b := range edges(output, uuidLen) {
				checkEncoders(t, b, (*[16]byte)(v))
			}
		})
	}
	// A kernel must not take a good start for the whole text.
	for _, text := range []string{someUUID, someULID, someKairos} {
		for n := range 2 * len(text) {
			for _, input := range edges(page, n) {
				copy(input, text+text)
				checkParsers(t, view(input))
			}
		}
	}
}

// A kernel that refused good text would only be slow, since its portable version would read it.
// So this takes the portable version's table away.
func TestULIDKernelReadsEverySpelling(t *testing.T) {
	if !cpu.vector {
		t.Skip("needs a kernel")
	}
	saved := crockfordValues
	defer func() { crockfordValues = saved }()
	for c := range crockfordValues {
		crockfordValues[c] = -1
	}
	for _, c := range base32 + strings.ToLower(base32) + "OILoil" {
		if _, err := ParseULID("7" + strings.Repeat(string(c), crockfordLen128-1)); err != nil {
			t.Errorf("the kernel left %q to its portable version", c)
		}
	}
}
