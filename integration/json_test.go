package integration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	jsoniter "github.com/json-iterator/go"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
)

var jsonLibraries = map[string]encoder{
	"standard": {json.Marshal, json.Unmarshal, true},
	"jsoniter": {jsoniter.Marshal, jsoniter.Unmarshal, true},
}

func TestJSONLibraries(t *testing.T) {
	for name, e := range jsonLibraries {
		t.Run(name, func(t *testing.T) {
			eachSampleWithKeyed(t, func(t *testing.T, s sample) {
				check := func(what string, v any, want string) {
					data, err := e.marshal(v)
					suite.Check(t, err)
					suite.Equal(t, "writing "+what, string(data), want)
					got := reflect.New(reflect.TypeOf(v).Elem()).Interface()
					suite.Check(t, e.unmarshal([]byte(want), got))
					suite.Equal(t, "reading "+what, got, v)
				}
				check("a record", s.record, fmt.Sprintf(`{"One":%[2]q,"Pointer":%[3]q,"Absent":null,"Many":[%[1]q,%[2]q,%[3]q]}`, s.text(0), s.text(1), s.text(2)))

				id := reflect.ValueOf(s.ids[1])
				byID := reflect.New(reflect.MapOf(id.Type(), reflect.TypeFor[bool]()))
				byID.Elem().Set(reflect.MakeMap(byID.Type().Elem()))
				byID.Elem().SetMapIndex(id, reflect.ValueOf(true))
				check("a key", byID.Interface(), fmt.Sprintf(`{%q:true}`, s.text(1)))

				// jsoniter puts the tag's quotes around those of every marshaler.
				if name == "jsoniter" {
					return
				}
				tagged := s.holder(`json:"one,string"`)
				field(tagged, "One").Set(id)
				check("the string tag", tagged, fmt.Sprintf(`{"one":%q}`, s.text(1)))
			})

			var got record[atomicgen.ID]
			suite.Check(t, e.unmarshal([]byte(`{"One":676996931091701602}`), &got))
			suite.Equal(t, "an exact number", got.One, suite.IDs[1])
		})
	}
}
