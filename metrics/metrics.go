// Package metrics exports generators, leases and clock monitors to Prometheus.
// Its collectors read totals at scrape time, and add nothing to issuing an ID.
// alerts.yml, beside this file, has example alert rules.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/worker"
)

// A Source is an [atomicgen.Generator], an [atomicgen.Pool] or a [worker.Lease].
type Source interface {
	Stats() atomicgen.Stats
	Layout() atomicgen.Layout
}

// A series is one metric, and how to read it from a snapshot.
type series[T any] struct {
	name, help string
	kind       prometheus.ValueType
	read       func(T) float64
}

const (
	counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

	driftName = "snowflake_clock_drift_ms"
	driftHelp = "Milliseconds by which the source is ahead of this machine's wall clock."
)

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

var statsSeries = []series[atomicgen.Stats]{
	{"snowflake_ids_generated_total", "IDs issued.", counter, func(s atomicgen.Stats) float64 { return float64(s.Issued) }},
	{"snowflake_full_ticks_total", "Ticks that a caller found full.", counter, func(s atomicgen.Stats) float64 { return float64(s.FullTicks) }},
	{"snowflake_wait_seconds_total", "Time that callers have slept.", counter, func(s atomicgen.Stats) float64 { return s.Waited.Seconds() }},
	{"snowflake_clock_backwards_total", "Backward steps of the wall clock.", counter, func(s atomicgen.Stats) float64 { return float64(s.StepsBack) }},
	{"snowflake_clock_forwards_total", "Forward steps of the wall clock.", counter, func(s atomicgen.Stats) float64 { return float64(s.StepsForward) }},
	{driftName, driftHelp, gauge, func(s atomicgen.Stats) float64 { return milliseconds(s.Lead) }},
}

var layoutSeries = []series[atomicgen.Layout]{
	// In Unix seconds, because a Duration holds only 292 years.
	{"snowflake_layout_expiry_seconds", "Time until the layout expires.", gauge,
		func(l atomicgen.Layout) float64 { return float64(l.Expiry().Unix() - time.Now().Unix()) }},
}

var leaseSeries = []series[worker.Status]{
	{"snowflake_lease_remaining_seconds", "Time left on the lease without another renewal.", gauge,
		func(s worker.Status) float64 { return s.Remaining.Seconds() }},
	{"snowflake_lease_renewal_failures_total", "Failed renewals.", counter, func(s worker.Status) float64 { return float64(s.RenewalFailures) }},
	{"snowflake_lease_reassignments_total", "Worker IDs claimed in place of lost ones.", counter,
		func(s worker.Status) float64 { return float64(s.Reassignments) }},
}

var clockSeries = []series[drift.Status]{
	{"snowflake_clock_state", "The clock monitor's verdict: -1 healthy, 0 unknown, 1 warning, 2 critical.", gauge,
		func(s drift.Status) float64 { return float64(s.State) }},
}

var offsetSeries = []series[drift.Status]{
	{driftName, driftHelp, gauge, func(s drift.Status) float64 { return milliseconds(s.Report.Offset) }},
}

// A collector is groups of series, each read from one snapshot.
type collector struct {
	descs  []*prometheus.Desc
	groups []func(chan<- prometheus.Metric)
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, collect := range c.groups {
		collect(out)
	}
}

// add adds a group, which is left out of a scrape if its snapshot is not ok.
func add[T any](c *collector, generator, source string, all []series[T], snapshot func() (T, bool)) {
	var descs []*prometheus.Desc
	for _, s := range all {
		labels := prometheus.Labels{"generator": generator}
		if s.name == driftName {
			labels["source"] = source
		}
		descs = append(descs, prometheus.NewDesc(s.name, s.help, nil, labels))
	}
	c.descs = append(c.descs, descs...)
	c.groups = append(c.groups, func(out chan<- prometheus.Metric) {
		if value, ok := snapshot(); ok {
			for i, s := range all {
				out <- prometheus.MustNewConstMetric(descs[i], s.kind, s.read(value))
			}
		}
	})
}

func always[T any](read func() T) func() (T, bool) { return func() (T, bool) { return read(), true } }

// NewCollector exports a source's metrics, with name as their generator label.
// A lease adds those of its renewals.
func NewCollector(name string, source Source) prometheus.Collector {
	c := &collector{}
	add(c, name, "generator", statsSeries, always(source.Stats))
	add(c, name, "", layoutSeries, always(source.Layout))
	if lease, ok := source.(interface{ Status() worker.Status }); ok {
		add(c, name, "", leaseSeries, always(lease.Status))
	}
	return c
}

// NewClockCollector exports a monitor's state and, while it has one, its NTP
// offset. An offset that is unknown is absent, not zero.
func NewClockCollector(m *drift.Monitor) prometheus.Collector {
	c := &collector{}
	add(c, "", "", clockSeries, always(m.Status))
	add(c, "", "ntp", offsetSeries, func() (drift.Status, bool) {
		s := m.Status()
		return s, s.Report.Measured
	})
	return c
}
