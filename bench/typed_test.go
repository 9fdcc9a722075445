package bench

import (
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/typed"
	jetify "go.jetify.com/typeid/v2"
)

// A TypeID of jetify's is its text, which it checks but does not decode. So it has
// less to do for text, and more for anything that needs the bytes.

type plainOrder struct{}

func (plainOrder) Prefix() string { return "order" }

type typeID = typed.ID[plainOrder, atomicgen.UUID]

// typedIDs returns IDs from random times, and their texts.
func typedIDs[E typed.Entity, K typed.Kind[K]](at func(time.Time) (K, error)) (*[inputs]typed.ID[E, K], *[inputs]string) {
	return varied(func(t time.Time) (typed.ID[E, K], error) {
		return typed.From[typed.ID[E, K]](must(at(t))), nil
	})
}

// typeIDs returns the same IDs as each library's type, and as text.
func typeIDs() (ours []typeID, theirs []jetify.TypeID, texts []string) {
	ids, text := typedIDs[plainOrder](atomicgen.UUIDv7At)
	for _, s := range text {
		theirs = append(theirs, must(jetify.Parse(s)))
	}
	return ids[:], theirs, text[:]
}

// onEach times a call on each of the inputs in turn.
func onEach[T, R any](values []T, call func(T) R) func(*testing.B) {
	return func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			call(values[i%inputs])
		}
	}
}

// succeed stops a benchmark that would otherwise time a refusal.
func succeed(err error) bool { return must(true, err) }

// fail stops a benchmark of refusals that meets none.
func fail[T any](_ T, err error) error {
	if err == nil {
		panic("bad input was accepted")
	}
	return err
}

func BenchmarkTypeIDParse(b *testing.B) {
	_, _, texts := typeIDs()
	b.Run("impl=atomicgen", onEach(texts, func(s string) typeID { return must(typed.Parse[typeID](s)) }))
	b.Run("impl=jetify", onEach(texts, func(s string) jetify.TypeID { return must(jetify.Parse(s)) }))
}

func refuseTypeIDs(b *testing.B, spoil func(string) string) {
	_, _, texts := typeIDs()
	for i := range texts {
		texts[i] = spoil(texts[i])
	}
	b.Run("impl=atomicgen", onEach(texts, func(s string) error { return fail(typed.Parse[typeID](s)) }))
	b.Run("impl=jetify", onEach(texts, func(s string) error { return fail(jetify.Parse(s)) }))
}

func BenchmarkTypeIDRefusePrefix(b *testing.B) { refuseTypeIDs(b, strings.ToUpper) }

func BenchmarkTypeIDRefuseLength(b *testing.B) {
	refuseTypeIDs(b, func(s string) string { return s[:len(s)-1] })
}

func BenchmarkTypeIDRefuseCharacter(b *testing.B) {
	refuseTypeIDs(b, func(s string) string { return s[:len(s)-1] + "!" })
}

func BenchmarkTypeIDRefuseCapital(b *testing.B) {
	refuseTypeIDs(b, func(s string) string { return s[:len(s)-1] + "A" })
}

func unmarshalText(dst encoding.TextUnmarshaler, texts []string) func(*testing.B) {
	var data [][]byte
	for _, s := range texts {
		data = append(data, []byte(s))
	}
	return onEach(data, func(text []byte) bool { return succeed(dst.UnmarshalText(text)) })
}

func BenchmarkTypeIDUnmarshalText(b *testing.B) {
	_, _, texts := typeIDs()
	b.Run("impl=atomicgen", unmarshalText(new(typeID), texts))
	b.Run("impl=jetify", unmarshalText(new(jetify.TypeID), texts))
}

func BenchmarkTypeIDString(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", onEach(ours, typeID.String))
	b.Run("impl=jetify", onEach(theirs, jetify.TypeID.String))
}

// This is the whole way from a UUID to its text, which jetify pays for before String.
func BenchmarkTypeIDFromUUID(b *testing.B) {
	uuids, _ := varied(atomicgen.UUIDv7At)
	b.Run("impl=atomicgen", onEach(uuids[:], func(u atomicgen.UUID) string { return typed.From[typeID](u).String() }))
	b.Run("impl=jetify", onEach(uuids[:], func(u atomicgen.UUID) string { return must(jetify.FromBytes("order", u[:])).String() }))
}

func BenchmarkTypeIDAppend(b *testing.B) {
	ours, theirs, _ := typeIDs()
	buf := make([]byte, 0, 64)
	b.Run("impl=atomicgen", onEach(ours, func(id typeID) []byte { return must(id.AppendText(buf)) }))
	b.Run("impl=jetify", onEach(theirs, func(id jetify.TypeID) []byte { return must(id.AppendText(buf)) }))
}

func marshalText[T encoding.TextMarshaler](ids []T) func(*testing.B) {
	boxed := make([]encoding.TextMarshaler, len(ids))
	for i := range ids {
		boxed[i] = ids[i]
	}
	return onEach(boxed, func(id encoding.TextMarshaler) []byte { return must(id.MarshalText()) })
}

func BenchmarkTypeIDMarshalText(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", marshalText(ours))
	b.Run("impl=jetify", marshalText(theirs))
}

func BenchmarkTypeIDBytes(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", onEach(ours, typeID.Bytes))
	b.Run("impl=jetify", onEach(theirs, jetify.TypeID.Bytes))
}

func printEach[T any](ids []T) func(*testing.B) {
	return onEach(ids, func(id T) int { return must(fmt.Fprintf(io.Discard, "%v", id)) })
}

func BenchmarkTypeIDPrint(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", printEach(ours))
	b.Run("impl=jetify", printEach(theirs))
}

func logEach[T any](ids []T) func(*testing.B) {
	log := slog.New(slog.NewJSONHandler(io.Discard, nil))
	return onEach(ids, func(id T) bool {
		log.Info("created", "id", id)
		return true
	})
}

func BenchmarkTypeIDLog(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", logEach(ours))
	b.Run("impl=jetify", logEach(theirs))
}

func marshalPage[T any](ids []T) func(*testing.B) {
	return func(b *testing.B) {
		for b.Loop() {
			must(json.Marshal(ids[:page]))
		}
	}
}

func BenchmarkTypeIDMarshalJSON(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", marshalPage(ours))
	b.Run("impl=jetify", marshalPage(theirs))
}

func unmarshalPage[T any](ids []T) func(*testing.B) {
	return func(b *testing.B) {
		data, dst := must(json.Marshal(ids[:page])), make([]T, page)
		for b.Loop() {
			succeed(json.Unmarshal(data, &dst))
		}
	}
}

func BenchmarkTypeIDUnmarshalJSON(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", unmarshalPage(ours))
	b.Run("impl=jetify", unmarshalPage(theirs))
}

func BenchmarkTypeIDValueScan(b *testing.B) {
	ours, theirs, _ := typeIDs()
	b.Run("impl=atomicgen", valueAndScan(ours))
	b.Run("impl=jetify", valueAndScan(theirs))
}
