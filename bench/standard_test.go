//go:build go1.27

package bench

import (
	"testing"
	"uuid"

	"github.com/atomicgen/atomicgen"
)

func init() {
	standard = map[string]func(*testing.B){
		"BenchmarkNewUUIDv4": func(b *testing.B) {
			for b.Loop() {
				uuid.NewV4()
			}
		},
		"BenchmarkNewUUIDv7": func(b *testing.B) {
			for b.Loop() {
				uuid.NewV7()
			}
		},
		"BenchmarkUUIDAppend": func(b *testing.B) {
			ids, _ := varied(atomicgen.UUIDv7At)
			buf, sum := make([]byte, 0, 64), byte(0)
			b.ResetTimer()
			for i := range uint(b.N) {
				text, _ := uuid.UUID(ids[i%inputs]).AppendText(buf)
				sum += text[35]
			}
			keep(sum)
		},
		"BenchmarkUUIDParse": func(b *testing.B) {
			_, texts := varied(atomicgen.UUIDv7At)
			var sum byte
			b.ResetTimer()
			for i := range uint(b.N) {
				sum += must(uuid.Parse(texts[i%inputs]))[15]
			}
			keep(sum)
		},
	}
}
