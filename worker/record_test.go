package worker

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

// The files in testdata/format1 are what stores hold. They are never edited:
// every later release must read them.
func format1(key string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "format1", key+".json")))
}

func TestFormat1(t *testing.T) {
	store := &memStore{}
	for _, key := range []string{layoutKey, "worker-1", "worker-2", "worker-3"} {
		store.set(key, format1(key))
	}
	l, records, err := List(t.Context(), store, DefaultNamespace)
	if err != nil || l != atomicgen.Snowflake || len(records) != 3 {
		t.Fatalf("List = %s, %+v, %v", l, records, err)
	}
	at := func(second, nano int) time.Time { return time.Date(2026, 1, 2, 3, 4, second, nano, time.UTC) }
	for i, state := range []State{Held, Released, Reserved} {
		want := Record{i + 1, state, at(15, 123456789), "web-1", "192.0.2.7", 4242, at(0, 0), Range{}}
		if records[i] != want {
			t.Errorf("read %+v, want %+v", records[i], want)
		}

		// Today's writer still writes the same bytes.
		written := &memStore{}
		h := must(newParty(written, l, nil)).newHolder()
		h.id, h.self = "MFRGGZDFMZTWQ2LKNNWG23TPOA", want
		wantError(t, h.bindLayout(t.Context()), nil)
		_, _, err := h.write(t.Context(), record{Record: Record{Worker: i + 1}, Revision: 6}, state, at(5, 678e6), want.Ceiling)
		for _, key := range []string{layoutKey, workerKey(i + 1)} {
			if err != nil || !bytes.Equal(written.get(key), format1(key)) {
				t.Errorf("wrote %s, %v; want %s", written.get(key), err, format1(key))
			}
		}
	}
}

func TestBadRecordsAreLeftAlone(t *testing.T) {
	good := string(format1("worker-2"))
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for bad, want := range map[string]error{
		"": ErrCorruptRecord, "null": ErrCorruptRecord, "{}": ErrCorruptRecord, "\x00\x00": ErrCorruptRecord,
		good[:len(good)/2]:                          ErrCorruptRecord,
		edit(`"ceiling"`, `"ceilimg"`):              ErrCorruptRecord,
		edit(`"floor"`, `"fl00r"`):                  ErrCorruptRecord,
		edit("03:04:15", "03:04:01"):                ErrCorruptRecord,
		edit(`"worker":2`, `"worker":3`):            ErrCorruptRecord,
		edit(`"released"`, `"free"`):                ErrCorruptRecord,
		edit(`"revision":7`, `"revision":"7"`):      ErrCorruptRecord,
		edit(`"format":1`, `"format":2`):            ErrNewerRecord,
		`{"format":2,"layout":{"time":41}}`:         ErrNewerRecord,
		edit("worker=10,seq=12", "worker=9,seq=13"): ErrLayoutMismatch,
	} {
		store := &memStore{}
		store.set(layoutKey, format1(layoutKey))
		store.set("worker-1", format1("worker-1"))
		store.set("worker-2", []byte(bad))
		wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake, quiet, WithWorker(2), WithWait())), want)
		_, rest, err := List(t.Context(), store, DefaultNamespace)
		wantError(t, err, want)
		if string(store.get("worker-2")) != bad || len(rest) != 1 {
			t.Errorf("%q became %q; the rest are %+v", bad, store.get("worker-2"), rest)
		}
	}
}

func TestOwnRecordCorrupted(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithWorker(1))
		f.store.set("worker-1", []byte("junk"))
		time.Sleep(2 * DefaultTTL)
		wantError(f.T, errOf(m.Next()), ErrLapsed, ErrCorruptRecord)
		wantError(f.T, m.Close(), nil)
		if string(f.store.get("worker-1")) != "junk" {
			f.Error("the record was overwritten")
		}
	})
}

func TestNamespaceKeepsItsLayout(t *testing.T) {
	store := &memStore{}
	store.set(layoutKey, format1(layoutKey))
	_, err := Acquire(t.Context(), store, atomicgen.Turtle)
	wantError(t, err, ErrLayoutMismatch)
	if !strings.Contains(err.Error(), "is for layout snowflake, not turtle") {
		t.Error(err)
	}
	store.set(layoutKey, []byte{})
	wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake)), ErrCorruptRecord)
}
