// Command compare runs the benchmarks interleaved, from the bench directory.
//
//	compare peers [flags]      against the peers: benchstat's tables, then each ratio
//	compare base [flags] REF   against a commit; exit 1 on a slowdown or a new allocation
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"time"
)

type settings struct {
	only      string
	rounds    int
	benchtime time.Duration
	threshold float64
	docs      bool
	scratch   string
}

var errRegressed = errors.New("the working tree is slower or allocates more")

func main() {
	switch err := run(os.Args[1:]); {
	case errors.Is(err, errRegressed):
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(2)
	}
}

func run(args []string) (err error) {
	usage := errors.New("usage: compare peers [flags] | compare base [flags] REF")
	if len(args) == 0 {
		return usage
	}
	var s settings
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	flags.StringVar(&s.only, "only", ".", "run only the benchmarks that match this pattern")
	flags.IntVar(&s.rounds, "rounds", 20, "samples of each benchmark")
	flags.DurationVar(&s.benchtime, "benchtime", 40*time.Millisecond, "length of a sample; short ones keep the two sides close in time")
	flags.Float64Var(&s.threshold, "threshold", 10, "base: the slowdown that fails, in percent")
	flags.BoolVar(&s.docs, "docs", false, "peers: rewrite the ratio table and the chart in ../docs")
	_ = flags.Parse(args[1:]) // it exits on an error
	if s.rounds < 6 {
		return errors.New("fewer than 6 rounds can show nothing significant")
	}
	if s.scratch, err = os.MkdirTemp("", "compare"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.scratch) }()
	switch {
	case args[0] == "peers" && flags.NArg() == 0:
		return s.peers()
	case args[0] == "base" && flags.NArg() == 1:
		return s.base(flags.Arg(0))
	}
	return usage
}
