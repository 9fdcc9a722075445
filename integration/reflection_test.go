package integration

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/go-test/deep"
	"github.com/go-viper/mapstructure/v2"
	"github.com/jinzhu/copier"
	"github.com/mitchellh/copystructure"
	"github.com/mitchellh/hashstructure/v2"
	"github.com/mohae/deepcopy"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
)

// The libraries here know none of our methods, and see only what reflection does.

// copiers each return a copy of the record that they are given. dst is empty.
var copiers = map[string]func(record, dst any) (any, error){
	"copystructure": func(record, _ any) (any, error) { return copystructure.Copy(record) },
	"deepcopy":      func(record, _ any) (any, error) { return deepcopy.Copy(record), nil },
	"copier": func(record, dst any) (any, error) {
		return dst, copier.CopyWithOption(dst, record, copier.Option{DeepCopy: true})
	},
	"mapstructure": func(record, dst any) (any, error) {
		var fields map[string]any
		if err := mapstructure.Decode(record, &fields); err != nil {
			return nil, err
		}
		return dst, mapstructure.Decode(fields, dst)
	},
	"DynamoDB": func(record, dst any) (any, error) {
		item, err := attributevalue.MarshalMap(record)
		if err != nil {
			return nil, err
		}
		return dst, attributevalue.UnmarshalMap(item, dst)
	},
}

func TestCopiers(t *testing.T) {
	for name, copyOf := range copiers {
		t.Run(name, func(t *testing.T) {
			eachSampleWithKeyed(t, func(t *testing.T, s sample) {
				got, err := copyOf(s.record, s.empty())
				suite.Check(t, err)
				suite.Equal(t, "the copy", got, s.record)
			})
		})
	}
}

// copier converts an integer to a string as Go does, to one character. The converter
// is the one that docs/encoders.md gives.
func TestCopierWithItsConverter(t *testing.T) {
	idToString := copier.TypeConverter{
		SrcType: atomicgen.ID(0),
		DstType: copier.String,
		Fn:      func(id any) (any, error) { return id.(atomicgen.ID).String(), nil },
	}
	var got struct{ One string }
	suite.Check(t, copier.CopyWithOption(&got, samples["ID"].record, copier.Option{Converters: []copier.TypeConverter{idToString}}))
	suite.Equal(t, "the copy", got.One, "676996931091701602")
}

func TestHashersAndComparersTellIDsApart(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		hashes := map[uint64]bool{}
		for _, id := range s.ids {
			hash, err := hashstructure.Hash(id, hashstructure.FormatV2, nil)
			suite.Check(t, err)
			hashes[hash] = true
		}
		suite.Equal(t, "the number of hashes", len(hashes), len(s.ids))
		if deep.Equal(s.ids[1], s.ids[1]) != nil || deep.Equal(s.ids[1], s.ids[2]) == nil {
			t.Error("go-test/deep is wrong")
		}
	})
}

// This is the rule that the libraries above only sample.
func TestNoFieldIsHidden(t *testing.T) {
	eachSampleWithKeyed(t, func(t *testing.T, s sample) {
		typ := reflect.TypeOf(s.ids[0])
		for ; typ.Kind() == reflect.Struct; typ = typ.Field(0).Type {
			if typ.NumField() != 1 || !typ.Field(0).IsExported() {
				t.Fatalf("%s does not have one exported field", typ)
			}
		}
		if typ.Kind() != reflect.Int64 && !typ.ConvertibleTo(reflect.TypeFor[[16]byte]()) {
			t.Errorf("the value is a %s", typ)
		}
	})
}

// DynamoDB and Parquet store a struct's field names.
func TestFieldNamesAreFrozen(t *testing.T) {
	item, err := attributevalue.Marshal(definedColumns[1])
	suite.Check(t, err)
	var got any
	suite.Check(t, attributevalue.Unmarshal(item, &got))
	suite.Equal(t, "the item", got, map[string]any{"HeldID": map[string]any{"BareID": suite.Kairos[1].Bytes()}})
}

func TestATypeDefinedOnAKairosKeepsItsValue(t *testing.T) {
	type orderID atomicgen.Kairos
	data, err := json.Marshal(orderID(suite.Kairos[1]))
	suite.Check(t, err)
	var got orderID
	suite.Check(t, json.Unmarshal(data, &got))
	suite.Equal(t, string(data), got, orderID(suite.Kairos[1]))
}
