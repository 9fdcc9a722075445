// Command latency times single calls at the rates that services have, beside the
// peers, and the waits of callers that overload a generator.
package main

import (
	"encoding/gob"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/atomicgen/atomicgen/bench/internal/figures"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func main() {
	only := flag.String("only", "", "run only the `table` latency or waits")
	calls := flag.String("calls", "", "time only the calls whose name contains this `text`")
	layouts := flag.Int("layouts", 5, "how many link layouts each figure is the median of")
	samples := flag.Int("samples", 600, "calls in a run at 200 a second; higher rates get more")
	docs := flag.Bool("docs", false, "rewrite the tables in ../docs")
	single := flag.Bool("single", false, "make one run in this process, and write its times for another to read")
	flag.Parse()
	if *single {
		check(gob.NewEncoder(os.Stdout).Encode(runOnce(*calls, *samples)))
		return
	}

	for _, table := range []struct {
		name    string
		measure func() string
	}{
		{"latency", func() string { return runLayouts(*calls, *layouts, *samples).table(*calls) }},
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
		check(figures.Replace(table.name, text))
	}
}
