package main

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// results has the sorted times of each run of each cell.
type results map[cell][][]float64

// runLayouts makes one run in each of several builds of this program, whose functions
// the linker has shuffled. Where it puts them can move a figure by half.
func runLayouts(only string, layouts, samples int) results {
	all := results{}
	for seed := 1; seed <= layouts; seed++ {
		run := exec.Command("go", "run", fmt.Sprint("-ldflags=-randlayout=", seed), "./cmd/latency",
			"-single", "-calls", only, "-samples", strconv.Itoa(samples))
		run.Stderr = os.Stderr
		var times map[cell][]float64
		check(gob.NewDecoder(bytes.NewReader(must(run.Output()))).Decode(&times))
		for c, sorted := range times {
			all[c] = append(all[c], sorted)
		}
	}
	return all
}

// figures returns the median of the runs' p50s and of their p99s. One run is too
// short for a p99.9, so that is over them all.
func (r results) figures(c cell) [3]float64 {
	median := func(q float64) float64 {
		var each []float64
		for _, sorted := range r[c] {
			each = append(each, quantile(sorted, q))
		}
		slices.Sort(each)
		return quantile(each, 0.5)
	}
	all := slices.Concat(r[c]...)
	slices.Sort(all)
	return [3]float64{median(0.5), median(0.99), quantile(all, 0.999)}
}

func quantile(sorted []float64, q float64) float64 {
	return math.Round(sorted[int(q*float64(len(sorted)-1))])
}

// columns gives a match's figures under one load, or those of a call alone.
func (r results) columns(m match, service string, rate int) (text string) {
	for i, ours := range r.figures(cell{m.ours.name, service, rate}) {
		column := fmt.Sprintf("%.0f", ours)
		if m.peer != nil {
			peer := r.figures(cell{m.peer.name, service, rate})[i]
			column += fmt.Sprintf("/%.0f", peer)
			if ours > peer {
				column = "**" + column + "**"
			}
		}
		text += " " + column + " |"
	}
	return text
}

func (r results) table(only string) string {
	all := matches()
	text := "| call / peer | a second | busy p50 | p99 | p99.9 | idle p50 | p99 | p99.9 |\n|---|--:|--:|--:|--:|--:|--:|--:|\n"
	for _, m := range append(shownMatches(all, only), match{ours: empty}) {
		for _, rate := range rates {
			text += fmt.Sprintf("| %s | %d |%s%s\n", m, rate, r.columns(m, "busy", rate), r.columns(m, "idle", rate))
		}
	}
	return text + fmt.Sprintf("| %s, its clock cold | 1000 |%s | | |\n", all[0], r.columns(all[0], "cold", 1000))
}
