package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

func output(dir, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}

// A side is a built test binary, the rows to run from it, and its results.
type side struct {
	binary string
	rows   string // a pattern for impl= names
	suffix string // added to each impl= name
	text   bytes.Buffer
}

func (s settings) build(name, dir string, flags ...string) (*side, error) {
	binary := filepath.Join(s.scratch, name+".test")
	_, err := output(dir, "go", slices.Concat([]string{"test", "-c", "-o", binary}, flags, []string{"."})...)
	return &side{binary: binary, rows: "."}, err
}

func (s settings) benchmarks(of *side) ([]string, error) {
	out, err := output(".", of.binary, "-test.list", s.only)
	names := slices.DeleteFunc(strings.Fields(string(out)), func(name string) bool { return !strings.HasPrefix(name, "Benchmark") })
	if err == nil && len(names) == 0 {
		err = errors.New("no benchmark matches " + s.only)
	}
	return names, err
}

// measure runs each benchmark on every side in turn, so that a noisy moment
// falls on all of them. The order alternates, in case going first matters.
func (s settings) measure(names []string, sides ...*side) error {
	defer fmt.Fprintln(os.Stderr)
	sides = slices.Clone(sides)
	for round := range s.rounds {
		fmt.Fprintf(os.Stderr, "\rround %d of %d", round+1, s.rounds)
		for _, name := range names {
			for _, side := range sides {
				if side.rows != "." && usesServer(name) {
					continue
				}
				out, err := output(".", side.binary, "-test.run", "^$", "-test.bench", "^"+name+"$/"+side.rows,
					"-test.benchtime", s.length(name).String(), "-test.benchmem")
				if err != nil {
					return err
				}
				side.text.Write(implName.ReplaceAll(out, []byte("${1}"+side.suffix+"$2")))
			}
		}
		slices.Reverse(sides)
	}
	return nil
}

// samples holds values by name, such as "Next/impl=coarse", and unit.
type samples map[string]map[string][]float64

func parse(text []byte) (samples, error) {
	all := samples{}
	reader := benchfmt.NewReader(bytes.NewReader(text), "results")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		name := implName.ReplaceAllString(result.Name.String()+" ", "$1")
		if all[name] == nil {
			all[name] = map[string][]float64{}
		}
		for _, v := range result.Values {
			all[name][v.Unit] = append(all[name][v.Unit], v.Value)
		}
	}
	return all, reader.Err()
}

// benchstat prints its tables for named results.
func (s settings) benchstat(flags []string, names []string, texts ...[]byte) error {
	args := append([]string{"tool", "benchstat"}, flags...)
	for i, name := range names {
		path := filepath.Join(s.scratch, fmt.Sprint(i, ".txt"))
		if err := os.WriteFile(path, texts[i], 0o600); err != nil {
			return err
		}
		args = append(args, name+"="+path)
	}
	out, err := output(".", "go", args...)
	fmt.Printf("%s\n", out)
	return err
}
