package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/atomicgen/atomicgen/bench/internal/figures"
	"golang.org/x/perf/benchmath"
)

// A ratio is how many times faster a row's implementation is than one other.
type ratio struct {
	row
	peer                 string // for people
	ourNanos, theirNanos float64
	times                benchmath.Summary
}

func summarise(values []float64) benchmath.Summary {
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), 0.95)
}

// ratios compares a row with each of the others that ran. It divides within each
// round, and takes the median of those. That cancels the slow spells of a shared
// machine, which a ratio of medians would not.
func (r row) ratios(all samples) (measured []ratio) {
	ours := all[r.benchmark+"/impl="+r.ours]["sec/op"]
	for _, other := range r.against {
		theirs := all[r.benchmark+"/impl="+other]["sec/op"]
		if len(ours) == 0 || len(ours) != len(theirs) {
			continue
		}
		each := make([]float64, len(ours))
		for i := range ours {
			each[i] = theirs[i] / ours[i]
		}
		measured = append(measured, ratio{r, labels[other], summarise(ours).Center * 1e9, summarise(theirs).Center * 1e9, summarise(each)})
	}
	return measured
}

func number(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}

// table lists every row against every other, for the terminal.
func table(all samples) string {
	var b strings.Builder
	b.WriteString("| what | ns | against | ns | times faster | 95% interval |\n|---|--:|---|--:|--:|---|\n")
	for _, row := range rows {
		for _, r := range row.ratios(all) {
			fmt.Fprintf(&b, "| %s | %s | %s | %s | **%s** | %s to %s |\n", r.what, number(r.ourNanos), r.peer, number(r.theirNanos),
				number(r.times.Center), number(r.times.Lo), number(r.times.Hi))
		}
	}
	return b.String() + sustained(all)
}

// closest returns the rows that go as far as a place, each against its fastest peer.
func closest(all samples, in place) (found []ratio) {
	for _, row := range rows {
		if measured := row.ratios(all); row.shown >= in && len(measured) > 0 {
			found = append(found, slices.MinFunc(measured, func(a, b ratio) int { return cmp.Compare(a.times.Center, b.times.Center) }))
		}
	}
	return found
}

// docsTable is the short form of table.
func docsTable(all samples) string {
	text := "| what | ns | fastest peer | times faster (95%) |\n|---|--:|---|--:|\n"
	for _, r := range closest(all, inDocs) {
		text += fmt.Sprintf("| %s | %s | %s | **%s** (%s-%s) |\n", r.what, number(r.ourNanos), r.peer, number(r.times.Center), number(r.times.Lo), number(r.times.Hi))
	}
	return text + sustained(all)
}

func sustained(all samples) string {
	var b strings.Builder
	if ours, theirs := all["Sustained/impl=atomicgen"], all["Sustained/impl=bwmarrin"]; ours != nil && theirs != nil {
		fmt.Fprintf(&b, "\nFlat out on 41/10/12, one goroutine reaches %.1f%% of 4,096 IDs/ms on %.0f%% of a core.\n",
			summarise(ours["cap-%"]).Center, summarise(ours["core-%"]).Center)
		fmt.Fprintf(&b, "bwmarrin/snowflake reaches %.1f%% on %.0f%%.\n", summarise(theirs["cap-%"]).Center, summarise(theirs["core-%"]).Center)
	}
	return b.String()
}

func (s settings) peers() error {
	if s.docs && s.only != "." {
		return errors.New("-docs needs every benchmark")
	}
	tuned, err := s.build("tuned", ".")
	if err != nil {
		return err
	}
	if s.only == "." {
		tuned.keepOnly(hasRow) // the rest are for comparing commits, and run here only when named
	}
	portable, err := s.build("purego", ".", "-tags", "purego")
	if err != nil {
		return err
	}
	portable.impls, portable.suffix = "^impl=atomicgen$", purego
	portable.keepOnly(needsPurego)
	if err := s.measure(tuned, portable); err != nil {
		return err
	}
	text := slices.Concat(tuned.text.Bytes(), portable.text.Bytes())
	all, err := parse(text)
	if err != nil {
		return err
	}
	if err := s.benchstat([]string{"-filter", "-.unit:B/op"}, []string{"results"}, text); err != nil {
		return err
	}
	fmt.Print(table(all))
	if !s.docs {
		return nil
	}
	latency, err := figures.Read("latency")
	if err != nil {
		return err
	}
	bars := append(requestBars(latency), closest(all, inChart)...)
	return errors.Join(figures.Replace("ratios", docsTable(all)), figures.WriteFile("speed.svg", chart(bars)))
}
