package column_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/typed"
)

// Module integration tests these types against real databases and encoders.

var kairos = atomicgen.MustParseKairos("1TdR6R7ZZmgKrVAjFL")

type order struct{}

func (order) Prefix() string { return "order" }

func Example() {
	id := column.AsUUID(kairos)
	inJSON, _ := json.Marshal(id)
	inSQL, _ := id.Value()
	fmt.Println(id, string(inJSON), inSQL)
	// Output: 1TdR6R7ZZmgKrVAjFL "1TdR6R7ZZmgKrVAjFL" 00000005-830e-7800-0123-456789abcdef
}

func TestValueAndScan(t *testing.T) {
	type defined column.Binary[atomicgen.Kairos]
	for _, c := range []struct {
		field driver.Valuer
		value driver.Value
	}{
		{column.AsUUID(kairos), kairos.UUID().String()},
		{column.AsBinary(kairos), kairos.Bytes()},
		{defined(column.AsBinary(kairos)), kairos.Bytes()},
	} {
		if got, err := c.field.Value(); err != nil || !reflect.DeepEqual(got, c.value) {
			t.Errorf("%T gave %v, %v", c.field, got, err)
		}
		var log strings.Builder
		null := reflect.Zero(reflect.PointerTo(reflect.TypeOf(c.field))).Interface()
		slog.New(slog.NewJSONHandler(&log, nil)).Info("", "id", c.field, "nil", null)
		if !strings.HasSuffix(log.String(), `"id":"`+kairos.String()+`","nil":null}`+"\n") {
			t.Errorf("%T is logged as %s", c.field, &log)
		}
		for _, src := range []any{c.value, c.field, kairos} {
			got := reflect.New(reflect.TypeOf(c.field))
			if err := got.Interface().(sql.Scanner).Scan(src); err != nil || got.Elem().Interface() != c.field {
				t.Errorf("%T from %T: %v, %v", c.field, src, got, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	id := column.AsUUID(kairos)
	if err := id.Scan(nil); !errors.Is(err, atomicgen.ErrType) || id.ID() != kairos {
		t.Errorf("NULL gave %v, %v", id, err)
	}
	if got, err := column.AsBinary(atomicgen.Kairos{0: 1}).Value(); !errors.Is(err, atomicgen.ErrRange) {
		t.Errorf("a Kairos that is too wide gave %v, %v", got, err)
	}
	if got, err := column.AsUUID(typed.From[typed.ID[order, atomicgen.Kairos]](atomicgen.Kairos{0: 1})).Value(); !errors.Is(err, atomicgen.ErrRange) {
		t.Errorf("a typed one gave %v, %v", got, err)
	}
	if wide := (atomicgen.Kairos{0: 1}); !errors.Is(id.Scan(wide.Bytes()), atomicgen.ErrRange) || id.ID() != kairos {
		t.Errorf("scanning one gave %v", id)
	}
	if got, err := column.AsBinary(atomicgen.ID(7)).Value(); !errors.Is(err, atomicgen.ErrType) {
		t.Errorf("a 64-bit ID gave %v, %v", got, err)
	}
}
