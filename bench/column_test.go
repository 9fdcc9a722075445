package bench

import (
	"testing"

	google "github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
)

// The peers of a uuid column and a binary one are the types whose own Value
// methods send those forms.

func convertAll[T, U any](values []T, convert func(T) U) (converted []U) {
	for _, v := range values {
		converted = append(converted, convert(v))
	}
	return converted
}

// uuidColumns returns the same IDs as each library's type, and as text.
func uuidColumns() (ours []column.UUID[atomicgen.UUID], theirs []google.UUID, texts []string) {
	ids, text := varied(atomicgen.UUIDv7At)
	return convertAll(ids[:], column.AsUUID), convertAll(text[:], google.MustParse), text[:]
}

func BenchmarkColumnUUIDValueScan(b *testing.B) {
	ulids, _ := varied(atomicgen.ULIDAt)
	_, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", valueAndScan(convertAll(ulids[:], column.AsUUID)))
	b.Run("impl=google", valueAndScan(theirs))
}

func BenchmarkColumnKairosUUIDValueScan(b *testing.B) {
	ids, _ := varied(atomicgen.KairosAt)
	_, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", valueAndScan(convertAll(ids[:], column.AsUUID)))
	b.Run("impl=google", valueAndScan(theirs))
}

func BenchmarkColumnKairosBinaryValueScan(b *testing.B) {
	ids, _ := varied(atomicgen.KairosAt)
	b.Run("impl=atomicgen", valueAndScan(convertAll(ids[:], column.AsBinary)))
	b.Run("impl=oklog", valueAndScan(pageOf[ulid.ULID]()))
}

func BenchmarkColumnTypedBinaryValueScan(b *testing.B) {
	ids, _ := typedIDs[plainOrder](atomicgen.ULIDAt)
	b.Run("impl=atomicgen", valueAndScan(convertAll(ids[:], column.AsBinary)))
	b.Run("impl=oklog", valueAndScan(pageOf[ulid.ULID]()))
}

func BenchmarkColumnString(b *testing.B) {
	ours, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", onEach(ours, column.UUID[atomicgen.UUID].String))
	b.Run("impl=google", onEach(theirs, google.UUID.String))
}

func BenchmarkColumnPrint(b *testing.B) {
	ours, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", printEach(ours))
	b.Run("impl=google", printEach(theirs))
}

func BenchmarkColumnUnmarshalText(b *testing.B) {
	_, _, texts := uuidColumns()
	b.Run("impl=atomicgen", unmarshalText(new(column.UUID[atomicgen.UUID]), texts))
	b.Run("impl=google", unmarshalText(new(google.UUID), texts))
}

func BenchmarkColumnParam(b *testing.B) {
	_, _, texts := uuidColumns()
	dst := new(column.UUID[atomicgen.UUID])
	b.Run("impl=atomicgen", onEach(texts, func(s string) bool { return succeed(dst.UnmarshalParam(s)) }))
	b.Run("impl=google", onEach(texts, google.MustParse))
}

func BenchmarkColumnMarshalJSON(b *testing.B) {
	ours, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", marshalPage(ours))
	b.Run("impl=google", marshalPage(theirs))
}

func BenchmarkColumnUnmarshalJSON(b *testing.B) {
	ours, theirs, _ := uuidColumns()
	b.Run("impl=atomicgen", unmarshalPage(ours))
	b.Run("impl=google", unmarshalPage(theirs))
}
