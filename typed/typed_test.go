package typed_test

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/typed"
)

type (
	order    struct{}
	lineItem struct{}
	nameless struct{}
	changing struct{}
)

var changingPrefix string

func (order) Prefix() string    { return "order" }
func (lineItem) Prefix() string { return "line_item" }
func (nameless) Prefix() string { return "" }
func (changing) Prefix() string { return changingPrefix }

type OrderID = typed.ID[order, atomicgen.Kairos]

var (
	kairos = atomicgen.MustParseKairos("24xj3SRyHkFzqvwM33")
	uuid   = atomicgen.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")
)

func Example() {
	id := typed.From[OrderID](kairos)
	fmt.Println(id, id.Bare())

	_, err := typed.Parse[OrderID]("user_24xj3SRyHkFzqvwM33")
	fmt.Println(err)
	// Output:
	// order_24xj3SRyHkFzqvwM33 24xj3SRyHkFzqvwM33
	// typed: parse "user_24xj3SRyHkFzqvwM33": its prefix is "user", want "order"
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Users store these forms. A failure here is a break, never a test to update.
func TestFormsAreFrozen(t *testing.T) {
	checkForms[order](t, atomicgen.ID(676996931091701602), "order_676996931091701602")
	checkForms[order](t, kairos, "order_24xj3SRyHkFzqvwM33")
	checkForms[order](t, atomicgen.ULID(uuid), "order_01FWHE4YDGFK1SHH6W1G60EECF")
	checkForms[order](t, uuid, "order_01fwhe4ydgfk1shh6w1g60eecf")
	checkForms[lineItem](t, uuid, "line_item_01fwhe4ydgfk1shh6w1g60eecf")
	checkForms[nameless](t, uuid, "01fwhe4ydgfk1shh6w1g60eecf")
}

func TestADefinedTypeKeepsItsMethods(t *testing.T) {
	type defined typed.ID[order, atomicgen.Kairos]
	id := typed.From[defined](kairos)
	const text = "order_24xj3SRyHkFzqvwM33"
	if got := fmt.Sprintf("%v %s %v", id, must(json.Marshal(id)), must(id.Value())); got != text+` "`+text+`" `+kairos.String() {
		t.Errorf("got %s", got)
	}
	var decoded, scanned defined
	if err := errors.Join(json.Unmarshal([]byte(`"`+text+`"`), &decoded), scanned.Scan(id)); err != nil {
		t.Error(err)
	}
	for _, got := range []defined{decoded, scanned, typed.MustParse[defined](text)} {
		if !got.Equal(id) || got.Compare(id) != 0 || got.Compare(defined{}) != 1 || got.Equal(defined{}) {
			t.Errorf("got %v", got)
		}
	}
	if err := scanned.Scan((*defined)(nil)); !errors.Is(err, atomicgen.ErrType) {
		t.Errorf("a nil pointer gave %v", err)
	}
}

func TestEntitiesDoNotConvert(t *testing.T) {
	for _, other := range []any{typed.ID[lineItem, atomicgen.Kairos]{}, kairos} {
		if reflect.TypeOf(other).ConvertibleTo(reflect.TypeFor[OrderID]()) {
			t.Errorf("a %T converts to an order's ID", other)
		}
	}
}

func checkForms[E typed.Entity, K typed.Kind[K]](t *testing.T, bare K, text string) {
	type ID = typed.ID[E, K]
	t.Run(text, func(t *testing.T) {
		id, quoted := typed.From[ID](bare), `"`+text+`"`
		var log bytes.Buffer
		slog.New(slog.NewJSONHandler(&log, nil)).Info("", "id", id, "nil", (*ID)(nil))
		_, logged, _ := strings.Cut(log.String(), `"id":`)
		for _, c := range [][2]any{
			{id.String(), text},
			{string(must(id.AppendText([]byte("X")))), "X" + text},
			{string(must(id.MarshalBinary())), text},
			{string(must(json.Marshal(map[ID]ID{id: id}))), "{" + quoted + ":" + quoted + "}"},
			{logged, quoted + `,"nil":null}` + "\n"},
			{must(driver.DefaultParameterConverter.ConvertValue(id)), must(bare.Value())},
			{id.Bare(), bare},
			{string(id.Bytes()), string(bare.Bytes())},
			{id.Shard(1000), bare.Shard(1000)},
			{fmt.Sprint(id.Compare(ID{}), id.Equal(id), id.Equal(ID{}), id.IsZero(), ID{}.IsZero()), "1 true false false true"},
		} {
			if c[0] != c[1] {
				t.Errorf("got %v, want %v", c[0], c[1])
			}
		}

		for i, read := range []func(*ID) error{
			func(p *ID) error { *p = typed.MustParse[ID](text); return nil },
			func(p *ID) error { return json.Unmarshal([]byte(quoted), p) },
			func(p *ID) error { *p = id; return json.Unmarshal([]byte("null"), p) },
			func(p *ID) error { return p.UnmarshalBinary([]byte(text)) },
			func(p *ID) error { return p.Scan(must(bare.Value())) },
			func(p *ID) error { return p.Scan(id) },
			func(p *ID) error {
				flags := flag.NewFlagSet("", flag.ContinueOnError)
				flags.Var(p, "id", "")
				return flags.Parse([]string{"-id", text})
			},
		} {
			var got ID
			if err := read(&got); err != nil || got != id {
				t.Errorf("reader %d gave %v, %v", i, got, err)
			}
		}

		if allocs := testing.AllocsPerRun(100, func() {
			var buf [64]byte
			got, _ := typed.Parse[ID](text)
			appended, _ := got.AppendText(buf[:0])
			if err := got.UnmarshalText(appended); err != nil || got != id {
				t.Error("the round trip failed")
			}
		}); allocs != 0 {
			t.Errorf("appending and parsing allocate %v times", allocs)
		}
	})
}

func TestRefusals(t *testing.T) {
	const suffix = "01fwhe4ydgfk1shh6w1g60eecf"
	for _, c := range []struct {
		text string
		want error
		says string
	}{
		{"", typed.ErrPrefix, `no prefix, want "order"`},
		{suffix, typed.ErrPrefix, `no prefix, want "order"`},
		{"_" + suffix, typed.ErrPrefix, `no prefix, want "order"`},
		{"user_" + suffix, typed.ErrPrefix, `"user", want "order"`},
		{"ORDER_" + suffix, typed.ErrPrefix, `"ORDER", want "order"`},
		{"order_line_" + suffix, typed.ErrPrefix, `"order_line", want "order"`},
		{"order__" + suffix, typed.ErrPrefix, `"order_", want "order"`},
		{strings.Repeat("x", 1e6) + "_" + suffix, typed.ErrPrefix, `want "order"`},
		{"order_", atomicgen.ErrLength, "length is 0"},
		{"order_" + uuid.String(), atomicgen.ErrLength, "length is 36"},
		{"order_" + strings.ToUpper(suffix), atomicgen.ErrCharacter, "alphabet"},
		{"order_o" + suffix[1:], atomicgen.ErrCharacter, "alphabet"},
		{"order_u" + suffix[1:], atomicgen.ErrCharacter, "'u'"},
		{"order_8" + suffix[1:], atomicgen.ErrRange, "128 bits"},
	} {
		id := typed.From[typed.ID[order, atomicgen.UUID]](uuid)
		err := id.Set(c.text)
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) || len(err.Error()) > 300 || id.Bare() != uuid {
			t.Errorf("%.50q gave %v, %.400v; want %v, saying %s", c.text, id, err, c.want, c.says)
		}
	}
	if _, err := typed.Parse[typed.ID[nameless, atomicgen.UUID]]("_" + suffix); !errors.Is(err, typed.ErrPrefix) {
		t.Errorf("a separator with no prefix gave %v", err)
	}
	if err := new(OrderID).Scan(typed.From[typed.ID[lineItem, atomicgen.Kairos]](kairos)); !errors.Is(err, atomicgen.ErrType) {
		t.Errorf("scanning another entity's ID gave %v", err)
	}
	negative := typed.From[typed.ID[order, atomicgen.ID]](-5)
	if text, err := negative.AppendText(nil); !errors.Is(err, atomicgen.ErrRange) || len(text) != 0 || negative.String() != "order_-5" {
		t.Errorf("%v gave %q, %v", negative, text, err)
	}
}

func TestATypeIDHasOneSpelling(t *testing.T) {
	const text, alphabet = "order_01fwhe4ydgfk1shh6w1g60eecf", "0123456789abcdefghjkmnpqrstvwxyz"
	for i := len("order_"); i < len(text); i++ {
		allowed := alphabet
		if i == len("order_") {
			allowed = alphabet[:8] // more would not fit in 128 bits
		}
		for c := range 256 {
			changed := []byte(text)
			changed[i] = byte(c)
			id, err := typed.Parse[typed.ID[order, atomicgen.UUID]](string(changed))
			want := strings.IndexByte(allowed, byte(c)) >= 0
			if (err == nil) != want || want && id.String() != string(changed) || !want && !id.IsZero() {
				t.Errorf("%q gave %v, %v", changed, id, err)
			}
		}
	}
}

// checkRefusalKeeps also overwrites the input, as a decoder that reuses its buffer does.
func checkRefusalKeeps[K typed.Kind[K]](t *testing.T, bare K) {
	id := typed.From[typed.ID[order, K]](bare)
	text := id.String()
	for _, bad := range []string{"order_", text[:len(text)-1] + "!", text + "0000", "user_1", text + "_1"} {
		input := []byte(bad)
		err := id.UnmarshalText(input)
		if err == nil || id.Bare() != bare {
			t.Fatalf("%q gave %v, %v", bad, id, err)
		}
		said := err.Error()
		if clear(input); err.Error() != said {
			t.Errorf("%q became %q", said, err)
		}
	}
}

func TestARefusalKeepsTheIDAndNoneOfItsInput(t *testing.T) {
	checkRefusalKeeps(t, atomicgen.ID(676996931091701602))
	checkRefusalKeeps(t, kairos)
	checkRefusalKeeps(t, atomicgen.ULID(uuid))
	checkRefusalKeeps(t, uuid)
}

func TestEveryDirectivePrintsTheText(t *testing.T) {
	id := typed.From[OrderID](kairos)
	for directive := range strings.SplitSeq("%v,%s,%+v,%#v,%q,%x,%30s,%-30v,%030s,%.7s,% s,%d", ",") {
		if got, want := fmt.Sprintf(directive, id), fmt.Sprintf(directive, id.String()); got != want {
			t.Errorf("%s gave %s, want %s", directive, got, want)
		}
	}
}

func TestPrefixRule(t *testing.T) {
	for prefix, want := range map[string]error{
		"a": nil, "a__z": nil, strings.Repeat("a", 63): nil, strings.Repeat("a", 64): atomicgen.ErrArgument,
		"_": atomicgen.ErrArgument, "_a": atomicgen.ErrArgument, "a_": atomicgen.ErrArgument,
		"Order": atomicgen.ErrArgument, "s3": atomicgen.ErrArgument, "é": atomicgen.ErrArgument,
	} {
		changingPrefix = prefix
		id, parseErr := typed.Parse[typed.ID[changing, atomicgen.ID]](prefix + "_1")
		if _, err := id.MarshalText(); !errors.Is(err, want) || !errors.Is(parseErr, want) {
			t.Errorf("%q gave %v and %v, want %v", prefix, err, parseErr, want)
		}
	}
}
