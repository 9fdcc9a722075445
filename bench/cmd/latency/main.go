// Command latency times single calls at the rates that services have, beside the
// peers, and the waits of callers that overload a generator.
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen/bench/internal/figures"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	only := flag.String("only", "", "run only the `table` latency or waits")
	calls := flag.String("calls", "", "time only the calls whose name contains this `text`")
	slowest := flag.Int("from", 0, "skip the rates below this")
	length := flag.Duration("time", 100*time.Second, "how long each call runs at 10 a second; higher rates need less")
	docs := flag.Bool("docs", false, "rewrite the tables in ../docs")
	flag.Parse()

	for _, table := range []struct {
		name    string
		measure func() string
	}{
		{"latency", func() string { return latencies(*calls, *slowest, *length) }},
		{"waits", waits},
	} {
		if !strings.Contains(table.name, *only) {
			continue
		}
		text := table.measure()
		fmt.Println(text)
		if !*docs {
			continue
		}
		if err := figures.Replace(table.name, text); err != nil {
			log.Fatal(err)
		}
	}
}
