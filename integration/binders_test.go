package integration

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/gin-gonic/gin/binding"
	"github.com/go-viper/mapstructure/v2"
	"github.com/gogf/gf/v2/container/gvar"
	"github.com/gogf/gf/v2/util/gconv"
	querystring "github.com/google/go-querystring/query"
	"github.com/gorilla/schema"
	"github.com/labstack/echo/v4"
	"github.com/oapi-codegen/runtime"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/typed"
)

func get(query url.Values) *http.Request {
	return httptest.NewRequest(http.MethodGet, "/?"+query.Encode(), nil)
}

// Package binding is what gin's ShouldBindQuery and ShouldBindUri call. It
// compiles in a fraction of the time of gin's HTTP/3 server.
var binders = map[string]func(query url.Values, dst any) error{
	"gin": func(query url.Values, dst any) error { return binding.Query.Bind(get(query), dst) },
	"echo": func(query url.Values, dst any) error {
		return echo.New().NewContext(get(query), nil).Bind(dst)
	},
	"oapi-codegen": func(query url.Values, dst any) error {
		bind := func(name string, required bool) error {
			return runtime.BindQueryParameterWithOptions("form", true, required, strings.ToLower(name), query,
				field(dst, name).Addr().Interface(), runtime.BindQueryParameterOptions{})
		}
		return errors.Join(bind("One", true), bind("Pointer", false), bind("Absent", false), bind("Many", true))
	},
	"mapstructure": func(query url.Values, dst any) error {
		decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: dst, DecodeHook: mapstructure.TextUnmarshallerHookFunc()})
		if err != nil {
			return err
		}
		return decoder.Decode(map[string]any{"one": query.Get("one"), "pointer": query.Get("pointer"), "many": query["many"]})
	},
}

func TestQueries(t *testing.T) {
	for name, bind := range binders {
		t.Run(name, func(t *testing.T) {
			eachSampleWithKeyed(t, func(t *testing.T, s sample) {
				query := url.Values{"one": {s.text(1)}, "pointer": {s.text(2)}, "many": {s.text(0), s.text(1), s.text(2)}}
				got := s.empty()
				suite.Check(t, bind(query, got))
				suite.Equal(t, query.Encode(), got, s.record)

				for key, good := range query {
					query.Set(key, "-5")
					if err := bind(query, s.empty()); err == nil {
						t.Errorf("%s=-5 was bound", key)
					}
					query[key] = good
				}
			})
		})
	}
}

func TestPaths(t *testing.T) {
	for name, bind := range map[string]func(segment string, dst any) error{
		"gin": func(segment string, dst any) error {
			return binding.Uri.BindUri(map[string][]string{"one": {segment}}, dst)
		},
		"echo": func(segment string, dst any) error {
			c := echo.New().NewContext(get(nil), nil)
			c.SetParamNames("one")
			c.SetParamValues(segment)
			return c.Bind(dst)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSampleWithKeyed(t, func(t *testing.T, s sample) {
				got := s.empty()
				suite.Check(t, bind(s.text(1), got))
				suite.Equal(t, s.text(1), field(got, "One").Interface(), s.ids[1])
				if err := bind("-5", got); err == nil {
					t.Error("-5 was bound")
				}
			})
		})
	}
}

// A first page is often asked for as ?after=, which gin has always bound as 0.
func TestAnEmptyParameterIsTheZeroID(t *testing.T) {
	got := record[atomicgen.ID]{One: 7}
	suite.Check(t, binders["gin"](url.Values{"one": {""}}, &got))
	suite.Equal(t, "one=", got.One, atomicgen.ID(0))
}

func TestGoFrame(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		want := s.holder("")
		field(want, "One").Set(reflect.ValueOf(s.ids[1]))
		for _, sent := range []any{s.text(1), []byte(s.text(1)), gvar.New(s.text(1)), s.ids[1]} {
			got := s.holder("")
			suite.Check(t, gconv.Struct(map[string]any{"one": sent}, got))
			suite.Equal(t, fmt.Sprintf("from a %T", sent), got, want)
		}
	})

	var id typed.ID[keyedOrder, atomicgen.ID]
	for _, sent := range []any{nil, 7, atomicgen.ID(7), (*atomicgen.ID)(nil), (*typed.ID[keyedOrder, atomicgen.ID])(nil)} {
		if id.UnmarshalValue(sent) == nil {
			t.Errorf("it read a %T", sent)
		}
	}
}

func TestGorillaDecoder(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		got := s.empty()
		suite.Check(t, schema.NewDecoder().Decode(got, url.Values{"one": {s.text(1)}, "pointer": {s.text(2)}}))
		// It reads slices of only some types, and must refuse the rest.
		if err := schema.NewDecoder().Decode(got, url.Values{"many": {s.text(0), s.text(1), s.text(2)}}); err != nil {
			field(got, "Many").Set(field(s.record, "Many"))
		}
		suite.Equal(t, "Decode", got, s.record)
		if err := schema.NewDecoder().Decode(got, url.Values{"one": {"-5"}}); err == nil {
			t.Error("-5 was bound")
		}
	})
}

// Its encoder calls none of a type's methods. It refuses an array, and writes the
// fields of a struct under their own names, which its decoder then refuses.
func TestGorillaEncoder(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		sent, got := s.holder(""), s.holder("")
		field(sent, "One").Set(reflect.ValueOf(s.ids[1]))
		query, encoder := url.Values{}, schema.NewEncoder()
		if encoder.Encode(sent, query) == nil && schema.NewDecoder().Decode(got, query) == nil {
			suite.Equal(t, query.Encode(), got, sent)
		}

		query = url.Values{}
		encoder.RegisterEncoder(s.ids[1], func(v reflect.Value) string { return fmt.Sprint(v) })
		suite.Check(t, encoder.Encode(sent, query))
		suite.Equal(t, "with RegisterEncoder", query, url.Values{"One": {s.text(1)}})
	})
}

func TestQuerystring(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		got, err := querystring.Values(s.record)
		suite.Check(t, err)
		suite.Equal(t, "Values", got, url.Values{"One": {s.text(1)}, "Pointer": {s.text(2)}, "Absent": {""}, "Many": {s.text(0), s.text(1), s.text(2)}})
	})
}

// gin checks with go-playground/validator.
func TestRequired(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		const tag = `form:"one" binding:"required"`
		suite.Check(t, binders["gin"](url.Values{"one": {s.text(1)}}, s.holder(tag)))
		if err := binders["gin"](nil, s.holder(tag)); err == nil {
			t.Error("a missing ID passed")
		}
		suite.Check(t, binders["gin"](nil, s.holder(`form:"one"`)))
	})
}
