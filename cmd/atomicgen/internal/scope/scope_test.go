package scope

import (
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/worker"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// record has a ceiling that is some seconds from now.
func record(state worker.State, id, seconds, first, last int) worker.Record {
	return worker.Record{Worker: id, State: state, Ceiling: now.Add(time.Duration(seconds) * time.Second), Range: worker.Range{First: first, Last: last}}
}

func live(id, first, last int) worker.Record { return record(worker.Held, id, 5, first, last) }

func gone(id, secondsAgo, first, last int) worker.Record {
	return record(worker.Released, id, -secondsAgo, first, last)
}

func namespace(records ...worker.Record) Namespace {
	return Namespace{All: worker.Range{Last: 15}, Records: records, Now: now}
}

func span(first, last int) worker.Range { return worker.Range{First: first, Last: last} }

func TestScopes(t *testing.T) {
	idle := gone(1, 1000, 0, 3)
	idle.Started = now
	for name, c := range map[string]struct {
		in          Namespace
		lease, kept worker.Range // kept is the reservation's, if that differs
	}{
		"unused":                  {in: namespace(), lease: span(0, 15)},
		"live ranges overlap":     {in: namespace(live(4, 4, 11), live(9, 8, 15), live(0, 0, 0), gone(1, 0, 0, 3)), lease: span(8, 11)},
		"the latest lease":        {in: namespace(gone(1, 9, 0, 3), gone(9, 5, 8, 15), gone(2, 1, 0, 0)), lease: span(8, 15)},
		"one that issued nothing": {in: namespace(idle, gone(9, 5, 8, 15)), lease: span(0, 3)},
		"an expired holder":       {in: namespace(record(worker.Held, 1, -1, 0, 3), live(9, 8, 15)), lease: span(8, 15)},
		"a reservation":           {in: namespace(record(worker.Reserved, 1, 99, 0, 3), gone(9, 5, 8, 15)), lease: span(8, 15)},
		"only a reservation":      {in: namespace(record(worker.Reserved, 1, 99, 0, 3)), lease: span(0, 15)},
		"silent and stopped":      {in: namespace(gone(2, 9, 0, 0), gone(9, 1, 0, 0)), lease: span(0, 15)},
		"a dropped range":         {namespace(live(2, 0, 15), gone(9, 99, 8, 15)), span(0, 15), span(8, 15)},
	} {
		if c.kept == (worker.Range{}) {
			c.kept = c.lease
		}
		if got, err := c.in.ForLease(); got != c.lease || err != nil {
			t.Errorf("%s: ForLease = %+v, %v; want %+v", name, got, err, c.lease)
		}
		if got, err := c.in.ForReservation(); got != c.kept || err != nil {
			t.Errorf("%s: ForReservation = %+v, %v; want %+v", name, got, err, c.kept)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		in   Namespace
		want string
	}{
		{namespace(live(5, 0, 15), live(1, 0, 3), live(9, 4, 15)), "worker 1 keeps to 0-3, and worker 9 to 4-15"},
		{namespace(live(9, 0, 0), live(13, 0, 0)), "declare no range"},
		{namespace(live(9, 0, 0), gone(2, 1, 0, 15)), "declare no range"},
		{namespace(live(2, 0, 0), gone(9, 1, 8, 15)), "declare no range"},
	} {
		for _, rule := range []func() (worker.Range, error){c.in.ForLease, c.in.ForReservation} {
			if got, err := rule(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v gave %+v, %v", c.in.Records, got, err)
			}
		}
	}
}

func TestAllows(t *testing.T) {
	own := live(6, 0, 15)
	for name, c := range map[string]struct {
		in   Namespace
		want bool
	}{
		"alone":           {namespace(own, gone(9, 1, 8, 15)), true},
		"within a range":  {namespace(own, live(5, 4, 7), live(0, 0, 0)), true},
		"below a range":   {namespace(own, live(9, 8, 15)), false},
		"above a range":   {namespace(own, live(1, 0, 3)), false},
		"a silent holder": {namespace(own, live(5, 0, 0)), false},
		"disjoint ranges": {namespace(own, live(5, 4, 7), live(9, 8, 15)), false},
	} {
		if got := c.in.Allows(6); got != c.want {
			t.Errorf("%s: Allows = %t", name, got)
		}
	}
}
