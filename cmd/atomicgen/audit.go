package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/audit"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/idfile"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [FILE]",
		Short: "Check an exported column of IDs",
		Long: `Check a column of IDs, from a file or standard input. The command reports
duplicates, lines that hold no valid ID, and IDs whose times are in the future,
which often mean that --layout is wrong. For 64-bit IDs it also shows each
worker's busiest tick. It exits with 1 if it finds a duplicate or a bad line.

The command keeps every ID in memory. If it reaches --max-memory, it stops and
exits with 1.`,
		Example: `  psql -c 'SELECT id FROM orders' | atomicgen audit
  atomicgen audit --layout twitter --column id --json export.csv`,
		Args: cobra.MaximumNArgs(1),
	}
	input, layout, asJSON := addInputFlags(cmd), layoutFlag(cmd), jsonFlag(cmd)
	limit := cmd.Flags().Uint16("limit", 100, "how many findings of each sort to list, or 0 for all")
	maxMiB := cmd.Flags().Uint64("max-memory", 0, "limit on memory, in `MiB` (default: 80% of what Linux allows, or 4096 on other systems)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o, err := input.options(a)
		if err != nil {
			return err
		}
		if len(args) == 1 && args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			a.in = file
		}
		report, err := a.audit(o, audit.New(*layout, time.Now(), int(*limit)), cmp.Or(*maxMiB, availableMemory()/5*4>>20))
		if err != nil {
			return err
		}
		if *asJSON {
			a.printJSON(report)
		} else {
			a.printAudit(report)
		}
		if report.IDs == 0 {
			a.warnf("warning: no IDs were read, so nothing was checked")
		}
		if report.Duplicates+report.BadLines > 0 {
			return fmt.Errorf("found %d duplicate(s) and %d bad line(s)", report.Duplicates, report.BadLines)
		}
		return nil
	}
	return cmd
}

// audit runs the input through an auditor, within a limit on memory. The
// runtime's own way to run out is a dump and exit 2, which reads as bad usage.
func (a *app) audit(o idfile.Options, auditor *audit.Auditor, maxMiB uint64) (audit.Report, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // undoes what limitHeap sets
	meter := newMeter(a.err)
	defer meter.clear()
	step := func(verb string) error {
		meter.step(verb)
		// The first check is early, since a tight ulimit leaves no room to reach the second.
		if meter.count%(1<<16) == 1<<12 {
			return limitHeap(maxMiB)
		}
		return nil
	}
	o.Note = func(s string) {
		meter.clear()
		a.warnf("%s", s)
	}
	err := idfile.Read(a, o, func(item idfile.Item) error {
		auditor.Add(item)
		return step("read")
	})
	if err != nil {
		return audit.Report{}, err
	}
	meter.clear()
	meter.count = 0
	return auditor.Finish(func() error { return step("compared") })
}

// limitHeap fails if the heap has reached maxMiB or a ulimit. Before that, it keeps
// garbage from doubling a large heap. Collecting a small one so often would
// only cost time.
func limitHeap(maxMiB uint64) error {
	const largeMiB = 64
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	usedMiB := stats.HeapAlloc >> 20
	if usedMiB >= maxMiB {
		return fmt.Errorf("the audit needs more than its limit of %d MiB of memory: raise --max-memory, or split the IDs by range", maxMiB)
	}
	// The runtime cannot recover from a refused mapping, so stop while it could still grow by a quarter.
	if roomUnderUlimit() <= stats.HeapAlloc/4 {
		return fmt.Errorf("the audit needs more than its limit of %d MiB of memory: raise ulimit -d or -v, or split the IDs by range", usedMiB)
	}
	if usedMiB >= min(largeMiB, maxMiB/4) {
		debug.SetGCPercent(20)
	}
	return nil
}

func (a *app) printAudit(r audit.Report) {
	a.printf("IDs: %d\nduplicates: %d\n", r.IDs, r.Duplicates)
	a.printFindings(r.DuplicateIDs)
	a.printf("bad lines: %d\n", r.BadLines)
	for _, bad := range r.Bad {
		a.printf("  line %d: %s\n", bad.Line, strings.TrimPrefix(bad.Error, "atomicgen: "))
	}
	a.printf("from the future: %d", r.Future)
	if r.Future > 0 {
		a.printf(" (is --layout right?)")
	}
	a.printf("\n")
	a.printFindings(r.FutureIDs)
	if r.Omitted > 0 {
		a.printf("%d more finding(s) are not listed: see --limit\n", r.Omitted)
	}
	table := a.newTable()
	for i, w := range r.Workers {
		if i == 0 {
			_, _ = fmt.Fprintln(table, "\nWORKER\tIDS\tBUSIEST TICK\tAT")
		}
		_, _ = fmt.Fprintf(table, "%d\t%d\t%d of %d (%.0f%%)\t%s\n", w.Worker, w.IDs, w.BusiestTick, r.Capacity,
			100*float64(w.BusiestTick)/float64(r.Capacity), stamp(time.UnixMilli(w.BusiestUnixMS)))
	}
	_ = table.Flush() // run reports a failure
}

func (a *app) printFindings(findings []audit.Finding) {
	for _, f := range findings {
		a.printf("  %s  count=%d", f.ID, f.Count)
		if f.Worker != nil {
			a.printf(" worker=%d", *f.Worker)
		}
		if f.UnixMS != nil {
			a.printf(" time=%s", stamp(time.UnixMilli(*f.UnixMS)))
		}
		a.printf("\n")
	}
}

// A meter shows progress on a terminal, and nothing anywhere else.
type meter struct {
	terminal io.Writer
	count    int64
	showing  bool
}

func newMeter(w io.Writer) *meter {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &meter{terminal: w}
	}
	return &meter{}
}

func (m *meter) step(verb string) {
	m.count++
	if m.count%1e6 == 0 && m.terminal != nil {
		_, _ = fmt.Fprintf(m.terminal, "\r%s %d million IDs", verb, m.count/1e6)
		m.showing = true
	}
}

func (m *meter) clear() {
	if m.showing {
		_, _ = fmt.Fprintf(m.terminal, "\r%40s\r", "")
		m.showing = false
	}
}
