package integration

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/gin-gonic/gin/binding"
	"github.com/go-playground/validator/v10"
	"github.com/go-viper/mapstructure/v2"
	"github.com/gogf/gf/v2/util/gconv"
	"github.com/gorilla/schema"
	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/typed"
	"github.com/vmihailenco/msgpack/v5"
)

// A keyedOrder is [suite.Order] after it has gained a keyring.
type keyedOrder struct{}

var keyring, _ = typed.NewKeyring(0, []byte("a secret for the tests"))

func (keyedOrder) Prefix() string          { return "order" }
func (keyedOrder) Keyring() *typed.Keyring { return keyring }

func keyed[K typed.Kind[K]](ids []K) []typed.ID[keyedOrder, K] {
	return suite.Map(ids, typed.From[typed.ID[keyedOrder, K], keyedOrder, K])
}

func plain[K typed.Kind[K]](ids []K) []typed.ID[typed.Plain[keyedOrder], K] {
	return suite.Map(ids, typed.From[typed.ID[typed.Plain[keyedOrder], K], typed.Plain[keyedOrder], K])
}

func eachKeyedSample(t *testing.T, check func(t *testing.T, s, stored sample)) {
	for name, s := range samples {
		if strings.Contains(name, "keyed") {
			t.Run(name, func(t *testing.T) { check(t, s, plainOf(t, s)) })
		}
	}
}

// plainOf returns the sample that has the same IDs as a keyed one, through typed.Plain.
func plainOf(t *testing.T, s sample) sample {
	for name, other := range samples {
		if other.record == s.record {
			return samples[strings.Replace(name, "keyed", "Plain", 1)]
		}
	}
	t.Fatalf("%T is no sample", s.record)
	return sample{}
}

// Some libraries keep only the text of an error.
func wantPlainError(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "typed.Plain") {
		t.Errorf("%s gave %v, want an error that names typed.Plain", what, err)
	}
}

func TestNoEncoderReadsOrWritesThePlainID(t *testing.T) {
	for name, e := range encoders {
		t.Run(name, func(t *testing.T) {
			eachKeyedSample(t, func(t *testing.T, s, stored sample) {
				sent, err := e.marshal(stored.record)
				suite.Check(t, err)
				readErr := e.unmarshal(sent, s.empty())
				written, writeErr := e.marshal(s.record)
				if readErr == nil || bytes.Contains(written, []byte(stored.text(1))) {
					t.Errorf("it read the plain text with %v, and wrote %q", readErr, written)
				}
				if !e.isText {
					wantPlainError(t, "reading", readErr)
					wantPlainError(t, "writing", writeErr)
				}
			})
		})
	}
}

// These are the settings that docs/encoders.md gives.
func TestBinaryEncodersCanUseKeyedText(t *testing.T) {
	type publicID typed.ID[keyedOrder, atomicgen.ID] // msgpack's setting is global, so this type is the test's own
	msgpack.Register(publicID{},
		func(e *msgpack.Encoder, v reflect.Value) error {
			return e.EncodeString(v.Interface().(publicID).String())
		},
		func(d *msgpack.Decoder, v reflect.Value) error {
			text, err := d.DecodeString()
			if err != nil {
				return err
			}
			return v.Addr().Interface().(*publicID).Set(text)
		})
	cborEncoder, err := cbor.EncOptions{BinaryMarshaler: cbor.BinaryMarshalerNone, TextMarshaler: cbor.TextMarshalerTextString}.EncMode()
	suite.Check(t, err)
	cborDecoder, err := cbor.DecOptions{TextUnmarshaler: cbor.TextUnmarshalerTextString}.DecMode()
	suite.Check(t, err)

	s := sampleOf(suite.Map(suite.IDs, typed.From[publicID, keyedOrder, atomicgen.ID]))
	for name, e := range map[string]encoder{"msgpack": encoders["msgpack"], "CBOR": {cborEncoder.Marshal, cborDecoder.Unmarshal, true}} {
		data, err := e.marshal(s.record)
		suite.Check(t, err)
		got := s.empty()
		suite.Check(t, e.unmarshal(data, got))
		suite.Equal(t, name, got, s.record)
		if !bytes.Contains(data, []byte(s.text(1))) {
			t.Errorf("%s wrote %q", name, data)
		}
		for _, text := range []any{"order_7", []byte("order_7")} {
			sent, err := e.marshal(map[string]any{"One": text})
			suite.Check(t, err)
			if e.unmarshal(sent, got) == nil {
				t.Errorf("%s read the plain text as a %T", name, text)
			}
		}
	}
}

func TestRedisRefusesAKeyedID(t *testing.T) {
	t.Parallel()
	client := redis.NewClient(&redis.Options{Addr: testenv.StartRedis(t, "--appendonly", "no").Addr})
	defer client.Close()
	eachKeyedSample(t, func(t *testing.T, s, stored sample) {
		ctx, key := t.Context(), t.Name()
		suite.Check(t, client.SAdd(ctx, key, stored.ids[1]).Err())
		wantPlainError(t, "a search", client.SIsMember(ctx, key, s.ids[1]).Err())
		wantPlainError(t, "a hash", client.HSet(ctx, key+" hash", s.record).Err())
	})
}

func TestAValidationErrorShowsOnlyKeyedText(t *testing.T) {
	eachKeyedSample(t, func(t *testing.T, s, _ sample) {
		var failed validator.ValidationErrors
		err := binders["gin"](url.Values{"one": {s.text(1)}}, s.holder(`form:"one" binding:"isdefault"`))
		if !errors.As(err, &failed) {
			t.Fatalf("the validator gave %v", err)
		}
		suite.Equal(t, "Value", failed[0].Value(), s.text(1))
	})
}

// Some binders fill a struct's fields if they are named, and never call its methods.
func TestAClientCannotNameTheBareID(t *testing.T) {
	query := url.Values{"BareID": {"7"}, "one.BareID": {"7"}, "one.Core.BareID": {"7"}, "one..BareID": {"7"}, "one.-": {"7"}}
	routes := map[string]func(dst any) error{
		"gin":        func(dst any) error { return binders["gin"](query, dst) },
		"gin's path": func(dst any) error { return binding.Uri.BindUri(query, dst) },
		"gin's header": func(dst any) error {
			return binding.Header.Bind(&http.Request{Header: http.Header{"Bareid": {"7"}}}, dst)
		},
		"echo": func(dst any) error { return binders["echo"](url.Values{"BareID": {"7"}, "-": {"7"}}, dst) },
	}
	// The binders of Fiber 2 and 3 and of Iris are gorilla/schema under these other tags.
	for _, tag := range strings.Fields("schema cookie form header param params query reqHeader respHeader uri url") {
		decoder := schema.NewDecoder()
		decoder.SetAliasTag(tag)
		routes["gorilla with the tag "+tag] = func(dst any) error { return decoder.Decode(dst, query) }
	}
	for _, fields := range []map[string]any{
		{"BareID": 7}, {"bareid": 7}, {"Core": map[string]any{"BareID": 7}}, {"core": map[string]any{"bareid": 7}},
	} {
		body := map[string]any{"One": fields, "one": fields}
		routes[fmt.Sprint("mapstructure with ", fields)] = func(dst any) error { return mapstructure.Decode(body, dst) }
		routes[fmt.Sprint("GoFrame with ", fields)] = func(dst any) error { return gconv.Struct(body, dst) }
		for name, e := range encoders {
			if name == "XML" || name == "gob" { // which cannot write such a map
				continue
			}
			data, err := e.marshal(body)
			suite.Check(t, err)
			routes[fmt.Sprint(name, " with ", fields)] = func(dst any) error { return e.unmarshal(data, dst) }
		}
	}
	for name, bind := range routes {
		var got record[typed.ID[keyedOrder, atomicgen.ID]]
		if err := bind(&got); !got.One.IsZero() {
			t.Errorf("%s bound %d, %v", name, got.One.Bare(), err)
		}
	}
}
