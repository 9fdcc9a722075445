package main

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
)

// results makes ten rounds of one row, each a little slower than the last.
func results(t *testing.T, rows ...string) samples {
	var text []byte
	for round := range 10 {
		for _, row := range rows {
			var name string
			var nanos, spread, allocs float64
			if _, err := fmt.Sscan(row, &name, &nanos, &spread, &allocs); err != nil {
				t.Fatal(err)
			}
			text = fmt.Appendf(text, "Benchmark%s-2 \t1000\t%v ns/op\t%v allocs/op\n", name, nanos+spread*float64(round), allocs)
		}
	}
	all, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestRegressions(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"10 0.01 0", "10 0.01 0", ""},
		{"10 0.01 0", "8 0.01 0", ""},
		{"10 0.01 0", "10.5 0.01 0", ""}, // significant, but small
		{"10 3 0", "14 3 0", ""},         // large, but within the noise
		{"10 0.01 0", "12 0.01 0", "20% slower"},
		{"10 0.01 0", "9 0.01 1", "1 allocations"},
	} {
		const name = "NewUUIDv7/impl=google-pool"
		found, err := regressions(results(t, name+" "+c.before), results(t, name+" "+c.after), 10)
		if err != nil || !strings.HasPrefix(found[name], c.want) || (c.want == "") != (len(found) == 0) {
			t.Errorf("%+v: %v, %v", c, found, err)
		}
	}
	if _, err := regressions(results(t, "A/impl=x 1 0 0"), results(t, "B/impl=x 1 0 0"), 10); err == nil {
		t.Error("comparing nothing passed")
	}
}

func TestTableAndChart(t *testing.T) {
	all := results(t, "Next/impl=atomicgen 10 1 0", "Next/impl=bwmarrin 28 2.8 0")
	if want := "| `Next` | 14.5 | bwmarrin/snowflake | 40.6 | **2.80** | 2.80 to 2.80 | 2.5 | 3, **missed** |"; !strings.Contains(table(all), want) {
		t.Errorf("want %s in:\n%s", want, table(all))
	}
	if svg := chart(ratios(all)); xml.Unmarshal([]byte(svg), new(struct{})) != nil || !strings.Contains(svg, ">2.8×<") {
		t.Errorf("the chart is:\n%s", svg)
	}
}
