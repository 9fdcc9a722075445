// Package metrics exports the state of generators, leases and clock monitors to
// Prometheus:
//
//	prometheus.MustRegister(metrics.NewCollector("orders", lease))
//
// The collectors read their totals when Prometheus scrapes them, so they add nothing
// to the cost of an ID. docs/monitoring.md lists the metrics, and alerts.yml, in this
// package's directory, has example alert rules.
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

// A series is one metric at one moment.
type series struct {
	name, help string
	kind       prometheus.ValueType
	value      float64
	source     string // a label, if it is not empty
	absent     bool
}

func counted(name, help string, n uint64) series {
	return series{name: name, help: help, kind: prometheus.CounterValue, value: float64(n)}
}

func measured(name, help string, value float64) series {
	return series{name: name, help: help, kind: prometheus.GaugeValue, value: value}
}

func ahead(source string, d time.Duration) series {
	s := measured("snowflake_clock_drift_ms", "Milliseconds by which the source is ahead of this machine's wall clock.", float64(d)/float64(time.Millisecond))
	s.source = source
	return s
}

// NewCollector exports a source's metrics, with name as their generator label.
// A lease adds those of its renewals.
func NewCollector(name string, source Source) prometheus.Collector {
	return &collector{name, func() []series {
		s := source.Stats()
		all := []series{
			counted("snowflake_ids_generated_total", "IDs issued.", s.Issued),
			counted("snowflake_full_ticks_total", "Ticks that a caller found full.", s.FullTicks),
			{name: "snowflake_wait_seconds_total", help: "Time that callers have slept.", kind: prometheus.CounterValue, value: s.Waited.Seconds()},
			counted("snowflake_clock_backwards_total", "Backward steps of the wall clock.", s.StepsBack),
			counted("snowflake_clock_forwards_total", "Forward steps of the wall clock.", s.StepsForward),
			ahead("generator", s.Lead),
			// In Unix seconds, because a Duration holds only 292 years.
			measured("snowflake_layout_expiry_seconds", "Time until the layout expires.", float64(source.Layout().Expiry().Unix()-time.Now().Unix())),
		}
		if lease, ok := source.(interface{ Status() worker.Status }); ok {
			all = append(all, leaseSeries(lease.Status())...)
		}
		return all
	}}
}

func leaseSeries(s worker.Status) []series {
	return []series{
		measured("snowflake_lease_remaining_seconds", "Time left on the lease without another renewal.", s.Remaining.Seconds()),
		counted("snowflake_lease_renewal_failures_total", "Failed renewals.", s.RenewalFailures),
		counted("snowflake_lease_reassignments_total", "Worker IDs claimed in place of lost ones.", s.Reassignments),
		counted("snowflake_lease_rollbacks_total", "Records that the store was found to have forgotten.", s.Rollbacks),
	}
}

// NewClockCollector exports a monitor's state and, while it has one, its NTP
// offset. An offset that is unknown is absent, not zero.
func NewClockCollector(m *drift.Monitor) prometheus.Collector {
	return &collector{"", func() []series {
		s := m.Status()
		offset := ahead("ntp", s.Report.Offset)
		offset.absent = !s.Report.Measured
		return []series{offset,
			measured("snowflake_clock_state", "The clock monitor's verdict: -1 healthy, 0 unknown, 1 warning, 2 critical.", float64(s.State))}
	}}
}

// A collector exports what read returns, which is the same series each time.
type collector struct {
	generator string
	read      func() []series
}

func (c *collector) desc(s series) *prometheus.Desc {
	labels := prometheus.Labels{"generator": c.generator}
	if s.source != "" {
		labels["source"] = s.source
	}
	return prometheus.NewDesc(s.name, s.help, nil, labels)
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, s := range c.read() {
		out <- c.desc(s)
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, s := range c.read() {
		if !s.absent {
			out <- prometheus.MustNewConstMetric(c.desc(s), s.kind, s.value)
		}
	}
}
