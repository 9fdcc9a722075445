package typed_test

import (
	"bytes"
	"crypto/fips140"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/typed"
)

// Both entities use ring. The first has the prefix of order, so it is that entity
// after it has gained a keyring.
type (
	keyedOrder struct{}
	keyedItem  struct{}
)

var ring *typed.Keyring

func (keyedOrder) Prefix() string { return "order" }
func (keyedItem) Prefix() string  { return "line_item" }

func (keyedOrder) Keyring() *typed.Keyring { return ring }
func (*keyedItem) Keyring() *typed.Keyring { return ring }

type publicID = typed.ID[keyedOrder, atomicgen.ID]

const (
	secretHex  = "000102030405060708090a0b0c0d0e0f"
	rowID      = atomicgen.ID(676996931091701602)
	publicText = "order_02k4tq76nqyt7jbnvx34gepkgg6"
)

var (
	secret      = must(hex.DecodeString(secretHex))
	otherSecret = []byte("a second secret, of another length")
	public      = typed.From[publicID](rowID)
)

func useSecrets(current int, secrets ...[]byte) { ring = must(typed.NewKeyring(current, secrets...)) }

// These texts are in URLs. A failure here is a break, never a test to update.
func TestKeyedFormsAreFrozen(t *testing.T) {
	useSecrets(0, secret)
	checkKeyed(t, rowID, publicText)
	checkKeyed(t, kairos, "order_06jwgs6vyycraf4zxbq4bmk9azj")
	checkKeyed(t, atomicgen.ULID(uuid), "order_07enjnyb85p8x2xcy9mr3d5w1nc")
	checkKeyed(t, uuid, "order_07enjnyb85p8x2xcy9mr3d5w1nc")
}

func checkKeyed[K typed.Kind[K]](t *testing.T, bare K, text string) {
	type ID = typed.ID[keyedOrder, K]
	id, plain := typed.From[ID](bare), typed.From[typed.ID[order, K]](bare).String()
	var log bytes.Buffer
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "id", id)
	slog.New(slog.NewTextHandler(&log, nil)).Info("", "id", &id)
	for _, c := range [][2]any{
		{id.String(), text},
		{string(must(id.AppendText([]byte("X")))), "X" + text},
		{string(must(json.Marshal(map[ID]ID{id: id}))), fmt.Sprintf("{%q:%[1]q}", text)},
		{strings.Count(log.String(), text), 2},
		{fmt.Sprintf("%v %+[1]v %[1]s %[1]q %#[1]v %[1]x %40[1]s", id), fmt.Sprintf("%v %+[1]v %[1]s %[1]q %#[1]v %[1]x %40[1]s", text)},
	} {
		if c[0] != c[1] {
			t.Errorf("%T: got %v, want %v", bare, c[0], c[1])
		}
	}
	for _, verb := range strings.Fields("%d %b %o %c %U %t %g %#v %+v") {
		if got := fmt.Sprintf(verb, struct{ IDs []ID }{[]ID{id}}); !strings.Contains(got, text) {
			t.Errorf("%s of a %T gave %s", verb, bare, got)
		}
	}

	for i, read := range []func(*ID, string) error{
		(*ID).Set, (*ID).UnmarshalParam, (*ID).Bind, (*ID).ScanRedis,
		func(p *ID, s string) error { return p.UnmarshalMapstructure(s) },
		func(p *ID, s string) error { return json.Unmarshal([]byte(`"`+s+`"`), p) },
	} {
		var got ID
		if read(&got, plain) == nil || read(&got, bare.String()) == nil || !got.IsZero() {
			t.Errorf("reader %d took the plain text of a %T", i, bare)
		}
		if err := read(&got, text); err != nil || got != id {
			t.Errorf("reader %d gave %v, %v", i, got, err)
		}
	}

	if allocs := testing.AllocsPerRun(1000, func() {
		var buf [64]byte
		appended, _ := id.AppendText(buf[:0])
		var got ID
		if err := got.UnmarshalText(appended); err != nil || got != id {
			t.Error("the round trip failed")
		}
	}); allocs != 0 {
		t.Errorf("appending and parsing a %T allocate %v times", bare, allocs)
	}
}

// The mode is read when a process starts, so the test starts another.
func TestKeyedTextUnderFIPS(t *testing.T) {
	if fips140.Enforced() {
		TestKeyedFormsAreFrozen(t)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), "GODEBUG=fips140=only")
	out, err := cmd.CombinedOutput()
	switch {
	case errors.As(err, new(*os.PathError)):
		t.Skip("an emulated binary cannot start itself:", err)
	case bytes.Contains(out, []byte("incompatible with the purego")):
		t.Skip("the build has no FIPS mode")
	case err != nil || !bytes.Contains(out, []byte("--- PASS")):
		t.Errorf("%v\n%s", err, out)
	}
}

func TestKeyedTextAgainstOpenSSL(t *testing.T) {
	tool := testenv.Tool(t, "openssl")
	openssl := func(input []byte, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), tool, args...)
		cmd.Stdin = bytes.NewReader(input)
		return must(cmd.Output())
	}
	check := func(id interface{ Bytes() []byte }, prefix string, number int64, secret []byte) {
		const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
		key := openssl(nil, "kdf", "-binary", "-keylen", "16", "-kdfopt", "digest:SHA256",
			"-kdfopt", "hexkey:"+hex.EncodeToString(secret), "-kdfopt", "info:atomicgen typed "+prefix, "HKDF")
		padded := new(big.Int).SetBytes(id.Bytes()).FillBytes(make([]byte, 16))
		block := new(big.Int).SetBytes(openssl(padded, "enc", "-aes-128-ecb", "-nopad", "-K", hex.EncodeToString(key)))
		want := prefix + "_" + strings.Map(func(r rune) rune {
			return rune(alphabet[strings.IndexRune("0123456789abcdefghijklmnopqrstuv", r)])
		}, fmt.Sprintf("%s%026s", big.NewInt(number).Text(32), block.Text(32)))
		if got := fmt.Sprint(id); got != want {
			t.Errorf("a %T is %s, and by openssl %s", id, got, want)
		}
	}
	useSecrets(0, secret)
	check(public, "order", 0, secret)
	check(typed.From[typed.ID[keyedOrder, atomicgen.Kairos]](kairos), "order", 0, secret)
	check(typed.From[typed.ID[keyedOrder, atomicgen.ULID]](atomicgen.ULID(uuid)), "order", 0, secret)
	check(typed.From[typed.ID[keyedOrder, atomicgen.UUID]](uuid), "order", 0, secret)
	check(typed.From[typed.ID[keyedItem, atomicgen.ID]](rowID), "line_item", 0, secret)
	useSecrets(31, append(make([][]byte, 31), otherSecret)...)
	check(public, "order", 31, otherSecret)
}

// storable is what typed IDs and column types have for storage.
type storable[T any] interface {
	*T
	MarshalBinary() ([]byte, error)
	UnmarshalBinary([]byte) error
	ScanRedis(string) error
	MarshalBSONValue() (byte, []byte, error)
	ProxyBSON() (any, error)
	UnmarshalBSON([]byte) error
}

func checkStored[T comparable, P storable[T]](t *testing.T, id T, plain string) {
	_, bson, err := P(&id).MarshalBSONValue()
	if err != nil || string(bson[4:]) != plain+"\x00" || must(P(&id).ProxyBSON()) != plain || string(must(P(&id).MarshalBinary())) != plain {
		t.Errorf("a %T is not stored as %s: %v", id, plain, err)
	}
	var got [3]T
	err = errors.Join(P(&got[0]).UnmarshalBSON(bson), P(&got[1]).UnmarshalBinary([]byte(plain)), P(&got[2]).ScanRedis(plain))
	if err != nil || got != [3]T{id, id, id} {
		t.Errorf("a stored %T gave %v, %v", id, got, err)
	}
}

func checkNotStored[T comparable, P storable[T]](t *testing.T, id T, plain string) {
	binary, binaryErr := P(&id).MarshalBinary()
	_, bson, bsonErr := P(&id).MarshalBSONValue()
	proxy, proxyErr := P(&id).ProxyBSON()
	if len(binary) != 0 || len(bson) != 0 || proxy != "" {
		t.Errorf("a %T was written as %q, %q and %q", id, binary, bson, proxy)
	}
	errs, got := []error{binaryErr, bsonErr, proxyErr}, id
	errs = append(errs, P(&got).ScanRedis(plain), P(&got).UnmarshalBSON(nil))
	for _, text := range []string{plain, publicText} {
		framed := append([]byte{byte(len(text) + 1), 0, 0, 0}, text+"\x00"...)
		errs = append(errs, P(&got).UnmarshalBinary([]byte(text)), P(&got).UnmarshalBSON(framed))
	}
	for i, err := range errs {
		if !errors.Is(err, atomicgen.ErrType) || !strings.Contains(err.Error(), "typed.Plain[typed_test.keyedOrder]") || got != id {
			t.Errorf("call %d on a %T gave %v", i, id, err)
		}
	}
}

func TestOnlyPlainHasAStoredForm(t *testing.T) {
	type plainOrder = typed.Plain[keyedOrder]
	for _, ring = range []*typed.Keyring{must(typed.NewKeyring(0, secret)), nil} {
		checkNotStored(t, public, "order_676996931091701602")
		checkNotStored(t, column.AsUUID(typed.From[typed.ID[keyedOrder, atomicgen.Kairos]](kairos)), "order_24xj3SRyHkFzqvwM33")

		stored := typed.From[typed.ID[plainOrder, atomicgen.ID]](public.Bare())
		checkStored(t, stored, "order_676996931091701602")
		checkStored(t, column.AsUUID(typed.From[typed.ID[plainOrder, atomicgen.Kairos]](kairos)), "order_24xj3SRyHkFzqvwM33")
		if got := fmt.Sprintf("%s %s", stored.String(), must(json.Marshal(stored))); got != `order_676996931091701602 "order_676996931091701602"` {
			t.Errorf("the text and JSON of a Plain ID are %s", got)
		}
		if err := stored.Set(publicText); err == nil {
			t.Errorf("a Plain ID read keyed text as %s", stored)
		}
	}
}

func TestSQLNeedsNoSecret(t *testing.T) {
	for _, ring = range []*typed.Keyring{must(typed.NewKeyring(0, secret)), nil} {
		wrapped := column.AsUUID(typed.From[typed.ID[keyedOrder, atomicgen.Kairos]](kairos))
		var scanned publicID
		if err := scanned.Scan(int64(rowID)); err != nil || scanned != public ||
			must(public.Value()) != int64(rowID) || must(wrapped.Value()) != kairos.UUID().String() {
			t.Errorf("SQL does not have the bare ID: %v", err)
		}
	}
}

func TestStringPanicsWithoutAKeyring(t *testing.T) {
	wrapped := column.AsUUID(typed.From[typed.ID[keyedOrder, atomicgen.Kairos]](kairos))
	for _, ring = range []*typed.Keyring{nil, {}} {
		for _, id := range []fmt.Stringer{public, wrapped, typed.From[typed.ID[twoResults, atomicgen.ID]](rowID)} {
			func() {
				defer func() {
					if err, _ := recover().(error); !errors.Is(err, atomicgen.ErrArgument) {
						t.Errorf("a %T panicked with %v", id, err)
					}
				}()
				_ = id.String()
			}()
		}
	}
}

// A program may use what it prints as a key.
func TestTwoIDsNeverPrintAlike(t *testing.T) {
	for _, ring = range []*typed.Keyring{must(typed.NewKeyring(0, secret)), nil} {
		printed := map[string]bool{}
		for _, id := range []any{
			typed.From[publicID](atomicgen.ID(1)), typed.From[publicID](atomicgen.ID(2)),
			typed.From[publicID](atomicgen.ID(-1)), typed.From[publicID](atomicgen.ID(-2)),
			column.AsUUID(typed.From[typed.ID[keyedOrder, atomicgen.UUID]](atomicgen.UUID{1})),
			column.AsUUID(typed.From[typed.ID[keyedOrder, atomicgen.UUID]](atomicgen.UUID{2})),
		} {
			text := fmt.Sprint(id)
			if printed[text] {
				t.Errorf("two IDs print as %s", text)
			}
			printed[text] = true
		}
	}
}

func TestRotation(t *testing.T) {
	useSecrets(1, secret, otherSecret)
	newText := public.String()
	for _, step := range []struct {
		list, writes     string
		readOld, readNew error
	}{
		{"0:OLD", publicText, nil, typed.ErrSecret},
		{"0:OLD,1:NEW", publicText, nil, nil},
		{"1:NEW\r\n0:OLD\r\n", newText, nil, nil},
		{"1:NEW", newText, typed.ErrSecret, nil},
	} {
		ring = must(typed.ParseKeyring(strings.NewReplacer("OLD", secretHex, "NEW", hex.EncodeToString(otherSecret)).Replace(step.list)))
		if got := public.String(); got != step.writes || !strings.HasPrefix(newText, "order_1") {
			t.Errorf("%q writes %s, want %s", step.list, got, step.writes)
		}
		for text, want := range map[string]error{publicText: step.readOld, newText: step.readNew} {
			if got, err := typed.Parse[publicID](text); !errors.Is(err, want) || (got == public) != (want == nil) {
				t.Errorf("%q read %s as %v, %v; want %v", step.list, text, got, err, want)
			}
		}
	}
}

func TestKeyringRefusals(t *testing.T) {
	check := func(r *typed.Keyring, err error) {
		t.Helper()
		if r != nil || !errors.Is(err, atomicgen.ErrArgument) || strings.Contains(err.Error(), "0102") || strings.Contains(err.Error(), "second") {
			t.Errorf("got %v, %v", r, err)
		}
	}
	check(typed.NewKeyring(0))
	check(typed.NewKeyring(-1, secret))
	check(typed.NewKeyring(1, secret))
	check(typed.NewKeyring(0, nil, secret))
	check(typed.NewKeyring(0, otherSecret[:15]))
	check(typed.NewKeyring(0, secret, []byte{}))
	check(typed.NewKeyring(0, slices.Repeat([][]byte{secret}, 33)...))
	for _, list := range []string{"", " ,", "S", "S:0", ":S", "32:S", "-1:S", "0:Sf", "0:Szz", "0:S,1:", "0:S,1:0102", "0:S,0:S"} {
		check(typed.ParseKeyring(strings.ReplaceAll(list, "S", secretHex)))
	}
}

func TestAKeyringCopiesAndHidesItsSecrets(t *testing.T) {
	input := [][]byte{bytes.Clone(secret)}
	useSecrets(0, input...)
	clear(input[0])
	clear(input)
	if public.String() != publicText {
		t.Errorf("the keyring followed its input, to %s", public)
	}
	var dump bytes.Buffer
	fmt.Fprintf(&dump, "%v %+[1]v %#[1]v", ring)
	slog.New(slog.NewJSONHandler(&dump, nil)).Info("", "ring", ring)
	for _, spelling := range []string{secretHex, "1 2 3 4", "0x1, 0x2, 0x3", "AAECAwQF"} {
		if strings.Contains(dump.String(), spelling) {
			t.Errorf("the secret shows in %s", &dump)
		}
	}
}

func TestAFailureNeverShowsThePlainText(t *testing.T) {
	check := func(id interface{ MarshalText() ([]byte, error) }, want error, bare string) {
		t.Helper()
		text, err := id.MarshalText()
		if shown := fmt.Sprintf("%v %d %v", id, id, err); len(text) != 0 || !errors.Is(err, want) || strings.Contains(shown, bare) {
			t.Errorf("got %q, %s; want %v", text, shown, want)
		}
	}
	for _, ring = range []*typed.Keyring{nil, {}} {
		check(public, atomicgen.ErrArgument, rowID.String())
		for _, text := range []string{publicText, "order_" + rowID.String()} {
			if _, err := typed.Parse[publicID](text); !errors.Is(err, atomicgen.ErrArgument) {
				t.Errorf("with no secrets, %s gave %v", text, err)
			}
		}
	}
	useSecrets(0, secret)
	check(typed.From[publicID](-rowID), atomicgen.ErrRange, rowID.String())
	check(typed.From[typed.ID[keyedOrder, atomicgen.Kairos]](atomicgen.Kairos(uuid)), atomicgen.ErrRange, uuid.String())

	check(typed.From[typed.ID[twoResults, atomicgen.ID]](rowID), atomicgen.ErrArgument, rowID.String())
	check(typed.From[typed.ID[noPointer, atomicgen.ID]](rowID), atomicgen.ErrArgument, rowID.String())
	if _, err := typed.Parse[typed.ID[twoResults, atomicgen.ID]]("order_" + rowID.String()); !errors.Is(err, atomicgen.ErrArgument) {
		t.Errorf("with a Keyring method of the wrong type, plain text gave %v", err)
	}
}

// These entities have a Keyring method of the wrong type, which the compiler cannot notice.
type (
	twoResults struct{}
	noPointer  struct{}
)

func (twoResults) Prefix() string { return "order" }
func (noPointer) Prefix() string  { return "order" }

func (twoResults) Keyring() (*typed.Keyring, error) { return ring, nil }
func (*noPointer) Keyring() typed.Keyring           { return typed.Keyring{} }

func TestKeyedRefusals(t *testing.T) {
	useSecrets(0, secret)
	// A UUID has no padding, so it gives the text of any block.
	for bit := range 128 {
		var block atomicgen.UUID
		block[bit/8] = 0x80 >> (bit % 8)
		text := typed.From[typed.ID[keyedOrder, atomicgen.UUID]](block).String()
		_, idErr := typed.Parse[publicID](text)
		_, kairosErr := typed.Parse[typed.ID[keyedOrder, atomicgen.Kairos]](text)
		if errors.Is(idErr, typed.ErrForged) != (bit < 65) || errors.Is(kairosErr, typed.ErrForged) != (bit < 23) {
			t.Errorf("bit %d gave %v and %v", bit, idErr, kairosErr)
		}
		const message = `typed: after the prefix "order": typed: keyed text %q is mistyped, forged or from another secret of that number`
		if idErr != nil && idErr.Error() != fmt.Sprintf(message, text[len("order_"):]) {
			t.Errorf("the error has more than the input: %v", idErr)
		}
	}
	suffix := publicText[len("order_"):]
	item := typed.From[typed.ID[keyedItem, atomicgen.ID]](rowID).String()
	for text, want := range map[string]error{
		"order_":                           atomicgen.ErrLength,
		publicText + "0":                   atomicgen.ErrLength,
		"user_" + suffix:                   typed.ErrPrefix,
		"order_" + strings.ToUpper(suffix): atomicgen.ErrCharacter,
		"order_o" + suffix[1:]:             atomicgen.ErrCharacter,
		"order_08" + suffix[2:]:            atomicgen.ErrRange,
		"order_z" + suffix[1:]:             typed.ErrSecret,
		"order" + item[len("line_item"):]:  typed.ErrForged,
	} {
		id := public
		if err := id.Set(text); !errors.Is(err, want) || id != public {
			t.Errorf("%s gave %v, %v; want %v", text, id, err, want)
		}
	}
}

func TestKeyedTextFromManyGoroutines(t *testing.T) {
	useSecrets(0, secret)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { roundTrips[keyedOrder](t) })
		wg.Go(func() { roundTrips[keyedItem](t) })
	}
	wg.Wait()
}

func roundTrips[E typed.Entity](t *testing.T) {
	for n := range atomicgen.ID(5000) {
		id := typed.From[typed.ID[E, atomicgen.ID]](n)
		if got, err := typed.Parse[typed.ID[E, atomicgen.ID]](id.String()); err != nil || got != id {
			t.Errorf("%d came back as %d, %v", n, got.Bare(), err)
			return
		}
	}
}
