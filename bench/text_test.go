package bench

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	gofrs "github.com/gofrs/uuid/v5"
	google "github.com/google/uuid"
	"github.com/mr-tron/base58"
	"github.com/oklog/ulid/v2"
	"github.com/atomicgen/atomicgen"
)

// inputs is more than a branch predictor learns, and fits the first-level cache.
const inputs = 512

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// varied returns IDs from random times in a decade, and their texts.
func varied[T interface{ String() string }](at func(time.Time) (T, error)) (*[inputs]T, *[inputs]string) {
	var ids [inputs]T
	var texts [inputs]string
	for i := range ids {
		ids[i] = must(at(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Add(rand.N(10 * 365 * 24 * time.Hour))))
		texts[i] = ids[i].String()
	}
	return &ids, &texts
}

func snowflakeAt(t time.Time) (atomicgen.ID, error) {
	return atomicgen.Snowflake.Compose(atomicgen.Parts{Time: t, Worker: rand.IntN(1024), Sequence: rand.IntN(4096)})
}

// Each loop folds a byte of its result into what it hands to keep.
func keep(sum byte) { sink.Add(int64(sum)) }

func BenchmarkBase58Append(b *testing.B) {
	ids, _ := varied(atomicgen.KairosAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := ids[i%inputs].AppendText(buf)
			sum += text[17]
		}
		keep(sum)
	})
	b.Run("impl=mr-tron", func(b *testing.B) {
		var raw [inputs][]byte
		for i, id := range ids {
			raw[i] = id.Bytes()[2:] // without the zero bytes, which it would spell out
		}
		var sum byte
		b.ResetTimer()
		for i := range uint(b.N) {
			sum += base58.Encode(raw[i%inputs])[10]
		}
		keep(sum)
	})
}

func BenchmarkBase58Parse(b *testing.B) {
	_, texts := varied(atomicgen.KairosAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += byte(must(atomicgen.ParseKairos(texts[i%inputs])).Random())
		}
		keep(sum)
	})
	b.Run("impl=mr-tron", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(base58.Decode(texts[i%inputs]))[10]
		}
		keep(sum)
	})
}

func BenchmarkULIDAppend(b *testing.B) {
	ids, _ := varied(atomicgen.ULIDAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := ids[i%inputs].AppendText(buf)
			sum += text[25]
		}
		keep(sum)
	})
	b.Run("impl=oklog", func(b *testing.B) {
		buf, sum := make([]byte, 26), byte(0)
		for i := range uint(b.N) {
			_ = ulid.ULID(ids[i%inputs]).MarshalTextTo(buf)
			sum += buf[25]
		}
		keep(sum)
	})
}

func BenchmarkULIDParse(b *testing.B) {
	_, texts := varied(atomicgen.ULIDAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(atomicgen.ParseULID(texts[i%inputs]))[15]
		}
		keep(sum)
	})
	b.Run("impl=oklog", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(ulid.ParseStrict(texts[i%inputs]))[15]
		}
		keep(sum)
	})
}

// keptText makes a result outlive its loop.
var keptText []byte

// google/uuid and gofrs/uuid have only MarshalText. google's allocates if its
// result is kept, as by encoding/json, and not if it is only copied.
func BenchmarkUUIDAppend(b *testing.B) {
	ids, _ := varied(atomicgen.UUIDv7At)
	b.Run("impl=atomicgen", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := ids[i%inputs].AppendText(buf)
			sum += text[35]
		}
		keep(sum)
	})
	b.Run("impl=google", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := google.UUID(ids[i%inputs]).MarshalText()
			sum += append(buf, text...)[35]
		}
		keep(sum)
	})
	b.Run("impl=google-kept", func(b *testing.B) {
		for i := range uint(b.N) {
			keptText, _ = google.UUID(ids[i%inputs]).MarshalText()
		}
		keep(keptText[35])
	})
	b.Run("impl=gofrs", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := gofrs.UUID(ids[i%inputs]).MarshalText()
			sum += append(buf, text...)[35]
		}
		keep(sum)
	})
	runStandard(b)
}

func BenchmarkUUIDParse(b *testing.B) {
	_, texts := varied(atomicgen.UUIDv7At)
	b.Run("impl=atomicgen", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(atomicgen.ParseUUID(texts[i%inputs]))[15]
		}
		keep(sum)
	})
	b.Run("impl=google", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(google.Parse(texts[i%inputs]))[15]
		}
		keep(sum)
	})
	b.Run("impl=gofrs", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += must(gofrs.FromString(texts[i%inputs]))[15]
		}
		keep(sum)
	})
	runStandard(b)
}

func BenchmarkDecimalAppend(b *testing.B) {
	ids, _ := varied(snowflakeAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			text, _ := ids[i%inputs].AppendText(buf)
			sum += text[17]
		}
		keep(sum)
	})
	b.Run("impl=strconv", func(b *testing.B) {
		buf, sum := make([]byte, 0, 64), byte(0)
		for i := range uint(b.N) {
			sum += strconv.AppendInt(buf, int64(ids[i%inputs]), 10)[17]
		}
		keep(sum)
	})
}

func BenchmarkDecimalParse(b *testing.B) {
	_, texts := varied(snowflakeAt)
	b.Run("impl=atomicgen", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += byte(must(atomicgen.ParseID(texts[i%inputs])))
		}
		keep(sum)
	})
	b.Run("impl=strconv", func(b *testing.B) {
		var sum byte
		for i := range uint(b.N) {
			sum += byte(must(strconv.ParseInt(texts[i%inputs], 10, 64)))
		}
		keep(sum)
	})
}
