package bench

import (
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/typed"
)

// Keyed text has no peer, so it is timed beside the plain text of the same IDs.

type keyedOrder struct{}

var keyring = must(typed.NewKeyring(0, []byte("the benchmark's secret")))

func (keyedOrder) Prefix() string          { return "order" }
func (keyedOrder) Keyring() *typed.Keyring { return keyring }

func BenchmarkPlainText(b *testing.B) { b.Run("impl=atomicgen", timeKinds[plainOrder]) }
func BenchmarkKeyedText(b *testing.B) { b.Run("impl=atomicgen", timeKinds[keyedOrder]) }

func timeKinds[E typed.Entity](b *testing.B) {
	timeKind[E](b, "ID", snowflakeAt)
	timeKind[E](b, "Kairos", atomicgen.KairosAt)
	timeKind[E](b, "ULID", atomicgen.ULIDAt)
	timeKind[E](b, "UUID", atomicgen.UUIDv7At)
}

func timeKind[E typed.Entity, K typed.Kind[K]](b *testing.B, kind string, at func(time.Time) (K, error)) {
	ids, texts := typedIDs[E](at)
	buf := make([]byte, 0, 64)
	b.Run("op=append/kind="+kind, onEach(ids[:], func(id typed.ID[E, K]) []byte { return must(id.AppendText(buf)) }))
	b.Run("op=parse/kind="+kind, onEach(texts[:], func(s string) typed.ID[E, K] { return must(typed.Parse[typed.ID[E, K]](s)) }))
}
