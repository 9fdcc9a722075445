package integration

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/fxamacker/cbor/v2"
	goccyyaml "github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	pelletier "github.com/pelletier/go-toml/v2"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/typed"
	"github.com/ugorji/go/codec"
	"github.com/vmihailenco/msgpack/v5"
	bson1 "go.mongodb.org/mongo-driver/bson"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.yaml.in/yaml/v3"
)

// A record holds an ID in each way that a service's struct might.
type record[T any] struct {
	One     T   `form:"one"     uri:"one" param:"one" query:"one" redis:"one"`
	Pointer *T  `form:"pointer" query:"pointer" redis:"pointer"`
	Absent  *T  `form:"absent"  query:"absent" redis:"absent,omitempty"`
	Many    []T `form:"many"    query:"many"`
}

// A sample is a record of one ID type, and the IDs that it holds.
type sample struct {
	record any // a pointer
	ids    []any
}

func sampleOf[T any](ids []T) sample {
	return sample{
		record: &record[T]{One: ids[1], Pointer: &ids[2], Many: ids},
		ids:    suite.Map(ids, func(id T) any { return id }),
	}
}

func (s sample) empty() any        { return reflect.New(reflect.TypeOf(s.record).Elem()).Interface() }
func (s sample) text(i int) string { return fmt.Sprint(s.ids[i]) }

// holder returns a pointer to a new struct with one tagged field of the ID's type, One.
func (s sample) holder(tag reflect.StructTag) any {
	return reflect.New(reflect.StructOf([]reflect.StructField{{Name: "One", Type: reflect.TypeOf(s.ids[0]), Tag: tag}})).Interface()
}

func field(record any, name string) reflect.Value {
	return reflect.ValueOf(record).Elem().FieldByName(name)
}

// These are declared without "=".
type (
	definedID     typed.ID[suite.Order, atomicgen.ID]
	definedKairos typed.ID[suite.Order, atomicgen.Kairos]
	definedColumn column.Binary[definedKairos]
)

var (
	definedIDs       = suite.Map(suite.IDs, typed.From[definedID, suite.Order, atomicgen.ID])
	definedKairosIDs = suite.Map(suite.Kairos, typed.From[definedKairos, suite.Order, atomicgen.Kairos])
	definedColumns   = suite.Map(definedKairosIDs, func(id definedKairos) definedColumn { return definedColumn(column.AsBinary(id)) })
)

var samples = map[string]sample{
	"ID":     sampleOf(suite.IDs),
	"Kairos": sampleOf(suite.Kairos),
	"ULID":   sampleOf(suite.ULIDs),
	"UUID":   sampleOf(suite.UUIDs),

	"typed ID":     sampleOf(suite.Typed(suite.IDs)),
	"typed Kairos": sampleOf(suite.Typed(suite.Kairos)),
	"typed ULID":   sampleOf(suite.Typed(suite.ULIDs)),
	"typed UUID":   sampleOf(suite.Typed(suite.UUIDs)),

	"column.UUID":             sampleOf(suite.AsUUIDs(suite.Kairos)),
	"column.UUID of typed":    sampleOf(suite.AsUUIDs(suite.Typed(suite.Kairos))),
	"column.Binary":           sampleOf(suite.AsBinary(suite.ULIDs)),
	"column.Binary of Kairos": sampleOf(suite.AsBinary(suite.Kairos)),
	"column.Binary of typed":  sampleOf(suite.AsBinary(suite.Typed(suite.UUIDs))),

	"keyed ID":             sampleOf(keyed(suite.IDs)),
	"keyed UUID":           sampleOf(keyed(suite.UUIDs)),
	"column.UUID of keyed": sampleOf(suite.AsUUIDs(keyed(suite.Kairos))),

	"Plain ID":             sampleOf(plain(suite.IDs)),
	"Plain UUID":           sampleOf(plain(suite.UUIDs)),
	"column.UUID of Plain": sampleOf(suite.AsUUIDs(plain(suite.Kairos))),

	"defined ID":     sampleOf(definedIDs),
	"defined Kairos": sampleOf(definedKairosIDs),
	"defined column": sampleOf(definedColumns),
}

func eachSampleWithKeyed(t *testing.T, check func(*testing.T, sample)) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) { check(t, s) })
	}
}

// eachSample leaves out keyed IDs, which have no binary form.
func eachSample(t *testing.T, check func(*testing.T, sample)) {
	for name, s := range samples {
		if !strings.Contains(name, "keyed") {
			t.Run(name, func(t *testing.T) { check(t, s) })
		}
	}
}

// encode returns what an encoder of the standard library's shape writes.
func encode(write func(*bytes.Buffer) error) ([]byte, error) {
	var b bytes.Buffer
	err := write(&b)
	return b.Bytes(), err
}

type encoder struct {
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
	isText    bool
}

var encoders = map[string]encoder{
	"JSON":            {json.Marshal, json.Unmarshal, true},
	"go-yaml":         {yaml.Marshal, yaml.Unmarshal, true},
	"goccy YAML":      {goccyyaml.Marshal, goccyyaml.Unmarshal, true},
	"BurntSushi TOML": {toml.Marshal, toml.Unmarshal, true},
	"pelletier TOML":  {pelletier.Marshal, pelletier.Unmarshal, true},
	"XML": {func(v any) ([]byte, error) {
		return encode(func(b *bytes.Buffer) error {
			return xml.NewEncoder(b).EncodeElement(v, xml.StartElement{Name: xml.Name{Local: "record"}})
		})
	}, xml.Unmarshal, true},
	"gob": {
		func(v any) ([]byte, error) {
			return encode(func(b *bytes.Buffer) error { return gob.NewEncoder(b).Encode(v) })
		},
		func(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) }, false,
	},
	"msgpack": {msgpack.Marshal, msgpack.Unmarshal, false},
	"CBOR":    {cbor.Marshal, cbor.Unmarshal, false},
	"ugorji's msgpack": { // which gin uses
		func(v any) ([]byte, error) {
			return encode(func(b *bytes.Buffer) error { return codec.NewEncoder(b, new(codec.MsgpackHandle)).Encode(v) })
		},
		func(data []byte, v any) error { return codec.NewDecoderBytes(data, new(codec.MsgpackHandle)).Decode(v) }, false,
	},
	"BSON 1":       {bson1.Marshal, bson1.Unmarshal, false},
	"BSON 2":       {bson.Marshal, bson.Unmarshal, false},
	"BSON 1 and 2": {bson1.Marshal, bson.Unmarshal, false},
	"BSON 2 and 1": {bson.Marshal, bson1.Unmarshal, false},
}

func TestEncoders(t *testing.T) {
	for name, e := range encoders {
		t.Run(name, func(t *testing.T) {
			each := eachSample
			if e.isText {
				each = eachSampleWithKeyed
			}
			each(t, func(t *testing.T, s sample) {
				data, err := e.marshal(s.record)
				suite.Check(t, err)
				got := s.empty()
				suite.Check(t, e.unmarshal(data, got))
				suite.Equal(t, fmt.Sprintf("%q", data), got, s.record)
				if e.isText && !bytes.Contains(data, []byte(s.text(1))) {
					t.Errorf("%s is not in %s", s.text(1), data)
				}
			})
		})
	}
}

type user struct{}

func (user) Prefix() string { return "user" }

func TestEncodersRefuseAnotherEntity(t *testing.T) {
	for name, e := range encoders {
		data, err := e.marshal(sampleOf(suite.Typed(suite.Kairos)).record)
		suite.Check(t, err)
		err = e.unmarshal(data, new(record[typed.ID[user, atomicgen.Kairos]]))
		if err == nil || !strings.Contains(err.Error(), `its prefix is "order", want "user"`) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestTextEncodersRefuseANegativeID(t *testing.T) {
	for name, e := range encoders {
		// pelletier sets an integer field without calling its methods.
		if e.isText && name != "pelletier TOML" {
			data, err := e.marshal(struct{ One int64 }{-5})
			suite.Check(t, err)
			var got record[atomicgen.ID]
			if err := e.unmarshal(data, &got); err == nil {
				t.Errorf("%s read %s as %d", name, data, got.One)
			}
		}
	}
}

// Users store these forms, and query by them.
func TestBSONFormsAreFrozen(t *testing.T) {
	k, order := suite.Kairos[1], suite.Typed(suite.Kairos)[1]
	for _, name := range []string{"BSON 1", "BSON 2"} {
		e := encoders[name]
		document := func(v any) []byte {
			data, err := e.marshal(map[string]any{"one": v})
			suite.Check(t, err)
			return data
		}
		for _, c := range [][2]any{
			{suite.IDs[1], int64(suite.IDs[1])}, {k, k.Bytes()}, {suite.ULIDs[1], suite.ULIDs[1].Bytes()},
			{suite.UUIDs[1], suite.UUIDs[1].Bytes()}, {order, order.String()},
		} {
			suite.Equal(t, fmt.Sprintf("%s of %T", name, c[0]), document(c[0]), document(c[1]))
		}

		var got record[atomicgen.Kairos]
		suite.Check(t, e.unmarshal(document(k.String()), &got))
		suite.Equal(t, "a string", got.One, k)
		suite.Check(t, e.unmarshal(document(nil), &got))
		suite.Equal(t, "null", got.One, atomicgen.Kairos{})

		for _, bad := range []any{struct{}{}, 7, int64(4), 1.5, true, []byte{1}, []int{}} {
			for _, dst := range []any{&got, new(record[typed.ID[suite.Order, atomicgen.Kairos]])} {
				if err := e.unmarshal(document(bad), dst); !errors.Is(err, atomicgen.ErrType) && !errors.Is(err, atomicgen.ErrLength) && !errors.Is(err, typed.ErrPrefix) {
					t.Errorf("%s read %#v into %T with %v", name, bad, dst, err)
				}
			}
		}
	}
}

// Version 1 of the driver does not say which type a value has.
func TestBSONChecksAnID(t *testing.T) {
	for _, c := range []struct {
		stored any
		want   atomicgen.ID
		err    error
	}{
		{int32(7), 7, nil}, {7.0, 7, nil}, {nil, 0, nil},
		{int32(-5), 1, atomicgen.ErrRange}, {int64(-5), 1, atomicgen.ErrRange},
		{1.5, 1, atomicgen.ErrType}, {float64(suite.IDs[1]), 1, atomicgen.ErrType}, {true, 1, atomicgen.ErrType},
	} {
		data, err := bson.Marshal(bson.M{"one": c.stored})
		suite.Check(t, err)
		got := record[atomicgen.ID]{One: 1}
		if err := bson.Unmarshal(data, &got); !errors.Is(err, c.err) || got.One != c.want {
			t.Errorf("%T %[1]v gave %d, %v", c.stored, got.One, err)
		}
	}
}

func TestCmp(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		other := s.empty()
		reflect.ValueOf(other).Elem().Set(reflect.ValueOf(s.record).Elem())
		suite.Equal(t, "equal records", cmp.Diff(s.record, other), "")

		field(other, "One").Set(reflect.ValueOf(s.ids[0]))
		if diff := cmp.Diff(s.record, other); !strings.Contains(diff, s.text(0)) || !strings.Contains(diff, s.text(1)) {
			t.Errorf("the diff does not show both IDs:\n%s", diff)
		}
	})
}
