package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/names"
)

// format is the version of the records that this release writes.
const format = 1

const (
	layoutKey     = "layout"
	quarantineKey = "quarantine"
	workerPrefix  = "worker-"
)

// A State is what a [Record] says of its worker ID.
type State string

// The states of a record.
const (
	// Held is free once its ceiling has passed.
	Held State = "held"
	// Released was closed by its holder, and its ceiling is its last ID's time.
	Released State = "released"
	// Reserved is kept from every lease for good. See [Reserve].
	Reserved State = "reserved"
)

// A Record describes a worker ID's latest holder.
type Record struct {
	Worker int   `json:"worker"`
	State  State `json:"state"`
	// Ceiling is a time in the last tick that the holder may use.
	Ceiling time.Time `json:"ceiling"`
	// Host, Address, PID and Started identify the holder's process, for people.
	Host    string    `json:"host"`
	Address string    `json:"address"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Range is the worker IDs that the holder was allowed to choose from. It is
	// zero if the holder was given a single ID, or is of a release that did not say.
	Range Range `json:"range,omitzero"`
}

// A Range is the worker IDs from First to Last, inclusive.
type Range struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// header starts every record, and is all of a namespace's layout record.
type header struct {
	Format int    `json:"format"`
	Layout string `json:"layout"` // always a spec, so it needs no table of names
}

func headerOf(l atomicgen.Layout) header { return header{format, l.Spec().String()} }

// A record is a Record as stored. Its JSON is a permanent format.
type record struct {
	header
	Record
	// Revision rises with every write, so that no value ever recurs and a
	// delayed swap cannot succeed by coincidence.
	Revision int64 `json:"revision"`
	// Holder is random for each holder, which recognises its own writes by it.
	Holder string `json:"holder"`
	// Floor is the predecessor's ceiling. No write puts Ceiling below it.
	Floor time.Time `json:"floor"`

	raw []byte // as the store has it; nil if there is none
}

// is reports whether raw is r as stored.
func (r record) is(raw []byte) bool { return r.raw != nil && bytes.Equal(r.raw, raw) }

func workerKey(worker int) string { return workerPrefix + strconv.Itoa(worker) }

func workerOf(key string) (int, bool) {
	worker, err := strconv.Atoi(strings.TrimPrefix(key, workerPrefix))
	return worker, err == nil && key == workerKey(worker)
}

func corrupt(namespace, key, why string) error {
	return errorf(ErrCorruptRecord, "record %s in %q is corrupt, and has been left alone: %s", key, namespace, why)
}

// decodeLayout reads a header. The version comes first and alone, since a
// newer format may have changed any other field.
func decodeLayout(namespace, key string, raw []byte) (atomicgen.Layout, error) {
	var version struct{ Format int }
	if json.Unmarshal(raw, &version) == nil && version.Format > format {
		return atomicgen.Layout{}, errorf(ErrNewerRecord,
			"record %s in %q has format %d and this release reads %d: upgrade", key, namespace, version.Format, format)
	}
	var h header
	if err := json.Unmarshal(raw, &h); err != nil || h.Format != format {
		return atomicgen.Layout{}, corrupt(namespace, key, "it is not JSON with a format and a layout")
	}
	l, err := atomicgen.ParseLayout(h.Layout)
	if err != nil {
		return l, corrupt(namespace, key, err.Error())
	}
	return l, nil
}

func checkLayout(namespace, key string, raw []byte, want atomicgen.Layout) error {
	got, err := decodeLayout(namespace, key, raw)
	if err == nil && got != want {
		return errorf(ErrLayoutMismatch, "namespace %q is for layout %s, not %s: use another namespace", namespace, got, want)
	}
	return err
}

// decodeRecord reads a worker's record. A nil value gives an empty one.
func decodeRecord(namespace string, l atomicgen.Layout, worker int, raw []byte) (record, error) {
	r, key := record{raw: raw}, workerKey(worker)
	if raw == nil {
		r.Worker = worker
		return r, nil
	}
	r.Worker = -1
	err := json.Unmarshal(raw, &r)
	if r.header != headerOf(l) {
		if err := checkLayout(namespace, key, raw, l); err != nil {
			return record{}, err
		}
	}
	switch {
	case err != nil:
		return record{}, corrupt(namespace, key, "a field has the wrong type")
	case r.Worker != worker || r.Revision < 1 || r.Holder == "" || !slices.Contains([]State{Held, Released, Reserved}, r.State):
		return record{}, corrupt(namespace, key, "its worker, revision, holder or state is wrong")
	case r.Floor.IsZero() || r.Ceiling.Before(r.Floor):
		return record{}, corrupt(namespace, key, "its floor or ceiling is wrong")
	}
	return r, nil
}

// list reads a namespace, in which an entry that exists is never nil.
func list(ctx context.Context, store Store, namespace string) (map[string][]byte, error) {
	values, err := store.List(ctx, namespace)
	if err != nil {
		return nil, storeError(err)
	}
	all := make(map[string][]byte, len(values))
	for key, raw := range values {
		all[key] = append([]byte{}, raw...)
	}
	return all, nil
}

// List returns a namespace's layout and its records, by worker ID. If some are
// corrupt, it returns the rest along with the error. An unused namespace has
// the zero layout.
func List(ctx context.Context, store Store, namespace string) (atomicgen.Layout, []Record, error) {
	if err := names.Check("namespace", namespace); err != nil {
		return atomicgen.Layout{}, nil, err
	}
	values, err := list(ctx, store, namespace)
	if err != nil || len(values) == 0 {
		return atomicgen.Layout{}, nil, err
	}
	l, err := decodeLayout(namespace, layoutKey, values[layoutKey])
	if err != nil {
		return l, nil, err
	}
	var records []Record
	for _, key := range slices.Sorted(maps.Keys(values)) {
		worker, ok := workerOf(key)
		if !ok {
			continue
		}
		r, bad := decodeRecord(namespace, l, worker, values[key])
		if bad == nil {
			records = append(records, r.Record)
		}
		err = errors.Join(err, bad)
	}
	slices.SortFunc(records, func(a, b Record) int { return a.Worker - b.Worker })
	return l, records, err
}
