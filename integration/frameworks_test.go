package integration

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/invopop/jsonschema"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
)

func TestHuma(t *testing.T) {
	checkHuma(t, suite.IDs)
	checkHuma(t, suite.Kairos)
	checkHuma(t, suite.ULIDs)
	checkHuma(t, suite.UUIDs)
	checkHuma(t, suite.Typed(suite.IDs))
	checkHuma(t, suite.AsUUIDs(suite.Kairos))
	checkHuma(t, definedKairosIDs)
	checkHuma(t, keyed(suite.IDs))
}

type humaInput[T any] struct {
	Path   T `path:"id"`
	Query  T `query:"after"`
	Header T `header:"Request"`
	Body   struct {
		ID T `json:"id"`
	}
}

func checkHuma[T any](t *testing.T, ids []T) {
	t.Run(reflect.TypeFor[T]().Name(), func(t *testing.T) {
		mux := http.NewServeMux()
		api := humago.New(mux, huma.DefaultConfig("orders", "1"))
		var got []T
		huma.Post(api, "/{id}", func(_ context.Context, in *humaInput[T]) (*struct{}, error) {
			got = []T{in.Path, in.Query, in.Header, in.Body.ID}
			return nil, nil
		})
		post := func(path, query any) *httptest.ResponseRecorder {
			request := httptest.NewRequest(http.MethodPost, fmt.Sprintf("/%v?after=%v", path, query), strings.NewReader(fmt.Sprintf(`{"id":"%v"}`, ids[1])))
			request.Header.Set("Request", fmt.Sprint(ids[2]))
			response := httptest.NewRecorder()
			mux.ServeHTTP(response, request)
			return response
		}

		response := post(ids[1], ids[0])
		suite.Equal(t, response.Body.String(), got, []T{ids[1], ids[0], ids[2], ids[1]})
		suite.Equal(t, "a bad path", post(-5, ids[0]).Code, http.StatusUnprocessableEntity)
		suite.Equal(t, "a bad query", post(ids[1], -5).Code, http.StatusUnprocessableEntity)
		params := api.OpenAPI().Paths["/{id}"].Post.Parameters
		suite.Equal(t, "the number of parameters", len(params), 3)
		for _, param := range params {
			suite.Equal(t, "the schema of "+param.Name, param.Schema.Type, "string")
		}
	})
}

// huma reads a slice of integers without asking its elements.
func TestHumaSlices(t *testing.T) {
	mux := http.NewServeMux()
	var got []definedID
	huma.Get(humago.New(mux, huma.DefaultConfig("orders", "1")), "/", func(_ context.Context, in *struct {
		Bare  []atomicgen.ID `query:"bare"`
		Typed []definedID    `query:"typed"`
	}) (*struct{}, error) {
		got = in.Typed
		return nil, nil
	})
	mux.ServeHTTP(httptest.NewRecorder(), get(url.Values{"typed": {fmt.Sprintf("%v,%v", definedIDs[0], definedIDs[1])}}))
	suite.Equal(t, "typed IDs", got, definedIDs[:2])
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, get(url.Values{"bare": {"7,8"}}))
	suite.Equal(t, "bare IDs", response.Code, http.StatusUnprocessableEntity)
}

func TestJSONSchema(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		properties := (&jsonschema.Reflector{DoNotReference: true}).Reflect(s.record).Properties
		got := []string{properties.Value("One").Type, properties.Value("Pointer").Type, properties.Value("Many").Items.Type}
		suite.Equal(t, "the types", got, []string{"string", "string", "string"})
	})
}
