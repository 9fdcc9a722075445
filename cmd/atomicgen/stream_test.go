package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

const streamLines = 100_000

// stream returns lines of 64-bit IDs, a millisecond apart.
func stream(b *testing.B, prefix string) (lines []byte) {
	start := time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)
	for i := range streamLines {
		id, err := atomicgen.Snowflake.Compose(atomicgen.Parts{Time: start.Add(time.Duration(i) * time.Millisecond), Worker: 7, Sequence: i % 4096})
		testenv.Check(b, err)
		lines = fmt.Appendf(lines, "%s%d\n", prefix, id)
	}
	return lines
}

func runInProcess(b *testing.B, input []byte, stdout io.Writer, args string) {
	var stderr bytes.Buffer
	if code := run(b.Context(), strings.Fields(args), bytes.NewReader(input), stdout, &stderr); code != 0 {
		b.Fatalf("%s exited with %d: %s", args, code, &stderr)
	}
}

func timeStream(input []byte, args string) func(*testing.B) {
	return func(b *testing.B) {
		for b.Loop() {
			runInProcess(b, input, io.Discard, args)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/streamLines, "ns/line")
	}
}

func BenchmarkAudit(b *testing.B) {
	b.Setenv(secretsVariable, "0:000102030405060708090a0b0c0d0e0f")
	plain, typed := stream(b, ""), stream(b, "order_")
	var keyed bytes.Buffer
	runInProcess(b, typed, &keyed, "convert --to keyed")
	b.Run("input=plain", timeStream(plain, "audit"))
	b.Run("input=typed", timeStream(typed, "audit"))
	b.Run("input=keyed", timeStream(keyed.Bytes(), "audit"))
}

func BenchmarkInspect(b *testing.B) {
	b.Setenv(secretsVariable, "")
	plain, typed := stream(b, ""), stream(b, "order_")
	b.Run("input=plain/command=convert", timeStream(plain, "convert"))
	b.Run("input=plain/command=inspect", timeStream(plain, "inspect"))
	b.Run("input=plain/command=inspect-json", timeStream(plain, "inspect --json"))
	b.Run("input=typed/command=convert", timeStream(typed, "convert"))
	b.Run("input=typed/command=inspect", timeStream(typed, "inspect"))
}
