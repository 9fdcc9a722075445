package doctest

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/typed"
)

// vectors is docs/vectors.json. Decoders in other languages are tested against
// that file, so a failure here means that a frozen format has changed.
type vectors struct {
	About                      string
	Layouts                    []layoutVector
	Text, Typed, Keyed, Shards []idVector
	Invalid                    []struct{ Kind, Form, Text, Reason string }
}

type layoutVector struct {
	Name                string
	TimeBits            int   `json:"time_bits"`
	DatacenterBits      int   `json:"datacenter_bits"`
	WorkerBits          int   `json:"worker_bits"`
	SequenceBits        int   `json:"sequence_bits"`
	SequenceAboveWorker bool  `json:"sequence_above_worker"`
	TickMS              int64 `json:"tick_ms"`
	EpochUnixMS         int64 `json:"epoch_unix_ms"`
	IDs                 []struct {
		ID               string
		UnixMS           int64 `json:"unix_ms"`
		Worker, Sequence int
	}
}

// An idVector has the fields of every section that is about one ID.
type idVector struct {
	Kind, Bytes           string
	Forms                 map[string]string
	UnixMS                *int64 `json:"unix_ms"`
	Prefix, Secrets, Text string
	ShardOf               map[int]int `json:"shard_of"`
}

func readVectors(t *testing.T) vectors {
	file, err := os.Open("../../docs/vectors.json")
	testenv.Check(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields() // A field that no test reads could say anything.
	var all vectors
	testenv.Check(t, decoder.Decode(&all))
	return all
}

func TestLayoutVectors(t *testing.T) {
	var listed, presets []string
	for _, v := range readVectors(t).Layouts {
		listed = append(listed, v.Name)
		layout, err := atomicgen.ParseLayout(v.Name)
		testenv.Check(t, err)
		spec := atomicgen.LayoutSpec{
			TimeBits: v.TimeBits, DatacenterBits: v.DatacenterBits, WorkerBits: v.WorkerBits, SequenceBits: v.SequenceBits,
			SequenceFirst: v.SequenceAboveWorker, Tick: time.Duration(v.TickMS) * time.Millisecond, Epoch: time.UnixMilli(v.EpochUnixMS).UTC(),
		}
		if layout.Spec().String() != spec.String() || len(v.IDs) == 0 {
			t.Errorf("%s is %s, but the file has %s with %d IDs", v.Name, layout.Spec(), spec, len(v.IDs))
		}
		for _, want := range v.IDs {
			id, err := atomicgen.ParseID(want.ID)
			testenv.Check(t, err)
			parts := layout.Decompose(id)
			if parts.Time.UnixMilli() != want.UnixMS || parts.Worker != want.Worker || parts.Sequence != want.Sequence {
				t.Errorf("%s: got %+v, want %+v", v.Name, parts, want)
			}
			if back, err := layout.Compose(parts); err != nil || back != id {
				t.Errorf("%s: the parts of %d compose to %d, %v", v.Name, id, back, err)
			}
		}
	}
	for _, layout := range atomicgen.Presets() {
		presets = append(presets, layout.String())
	}
	slices.Sort(listed)
	slices.Sort(presets)
	if !slices.Equal(listed, presets) {
		t.Errorf("the file has the layouts %v, want %v", listed, presets)
	}
}

// A form is one way to write an ID as text, and to read it.
type form[K any] struct {
	write func(K) string
	parse func(string) (K, error)
}

// A kind is what the vectors need to know of one ID type.
type kind[K typed.Kind[K]] struct {
	name      string
	size      int
	fromBytes func([]byte) K
	time      func(K) (time.Time, bool)
	forms     map[string]form[K]
}

func TestIDVectors(t *testing.T) {
	all := readVectors(t)
	checked := kind[atomicgen.ID]{
		name: "id", size: 8,
		fromBytes: func(b []byte) atomicgen.ID { return atomicgen.ID(binary.BigEndian.Uint64(b)) },
		time:      func(atomicgen.ID) (time.Time, bool) { return time.Time{}, false },
		forms: map[string]form[atomicgen.ID]{
			"decimal": {atomicgen.ID.String, atomicgen.ParseID},
			"base32":  {atomicgen.ID.Base32, atomicgen.ParseIDBase32},
			"base58":  {atomicgen.ID.Base58, atomicgen.ParseIDBase58},
		},
	}.check(t, all)
	checked += kind[atomicgen.Kairos]{
		name: "kairos", size: 16,
		fromBytes: func(b []byte) atomicgen.Kairos { return atomicgen.Kairos(b) },
		time:      func(k atomicgen.Kairos) (time.Time, bool) { return k.Time(), true },
		forms: map[string]form[atomicgen.Kairos]{
			"base58": {atomicgen.Kairos.String, atomicgen.ParseKairos},
			"base32": {atomicgen.Kairos.Base32, atomicgen.ParseKairos},
			"hex":    {atomicgen.Kairos.Hex, atomicgen.ParseKairos},
		},
	}.check(t, all)
	checked += kind[atomicgen.ULID]{
		name: "ulid", size: 16,
		fromBytes: func(b []byte) atomicgen.ULID { return atomicgen.ULID(b) },
		time:      func(u atomicgen.ULID) (time.Time, bool) { return u.Time(), true },
		forms:     map[string]form[atomicgen.ULID]{"base32": {atomicgen.ULID.String, atomicgen.ParseULID}},
	}.check(t, all)
	checked += kind[atomicgen.UUID]{
		name: "uuid", size: 16,
		fromBytes: func(b []byte) atomicgen.UUID { return atomicgen.UUID(b) },
		time:      atomicgen.UUID.Time,
		forms:     map[string]form[atomicgen.UUID]{"uuid": {atomicgen.UUID.String, atomicgen.ParseUUID}},
	}.check(t, all)
	if want := len(all.Text) + len(all.Typed) + len(all.Keyed) + len(all.Shards) + len(all.Invalid); checked != want {
		t.Errorf("checked %d of %d vectors, so some have an unknown kind", checked, want)
	}
}

// check tests the vectors of one kind, and returns how many there are.
func (k kind[K]) check(t *testing.T, all vectors) (checked int) {
	each := func(section string, entries []idVector, check func(*testing.T, idVector, K)) {
		t.Run(k.name+"/"+section, func(t *testing.T) {
			before := checked
			for _, v := range entries {
				if v.Kind != k.name {
					continue
				}
				b, err := hex.DecodeString(v.Bytes)
				if err != nil || len(b) != k.size {
					t.Fatalf("%q is not %d bytes: %v", v.Bytes, k.size, err)
				}
				check(t, v, k.fromBytes(b))
				checked++
			}
			if checked == before {
				t.Error("the file has no vectors")
			}
		})
	}
	each("text", all.Text, k.checkText)
	each("typed", all.Typed, func(t *testing.T, v idVector, id K) {
		if v.Prefix == "order" {
			checkTyped[typed.Plain[keyedOrder]](t, v, id)
		} else {
			checkTyped[typed.Plain[keyedLineItem]](t, v, id)
		}
	})
	each("keyed", all.Keyed, func(t *testing.T, v idVector, id K) {
		var err error
		vectorKeyring, err = typed.ParseKeyring(v.Secrets)
		testenv.Check(t, err)
		if v.Prefix == "order" {
			checkTyped[keyedOrder](t, v, id)
		} else {
			checkTyped[keyedLineItem](t, v, id)
		}
	})
	each("shards", all.Shards, func(t *testing.T, v idVector, id K) {
		got := map[int]int{}
		for n := range v.ShardOf {
			got[n] = id.Shard(n)
		}
		if len(got) == 0 || !maps.Equal(got, v.ShardOf) {
			t.Errorf("%s has the shards %v, want %v", v.Bytes, got, v.ShardOf)
		}
	})
	for _, v := range all.Invalid {
		if v.Kind != k.name {
			continue
		}
		checked++
		if f, known := k.forms[v.Form]; !known {
			t.Errorf("%s has no form %q", k.name, v.Form)
		} else if _, err := f.parse(v.Text); err == nil {
			t.Errorf("%s %q was accepted. %s", k.name, v.Text, v.Reason)
		}
	}
	return checked
}

func (k kind[K]) checkText(t *testing.T, v idVector, id K) {
	written := map[string]string{}
	for name, f := range k.forms {
		written[name] = f.write(id)
		if parsed, err := f.parse(v.Forms[name]); err != nil || parsed.Compare(id) != 0 {
			t.Errorf("%q parses as %x, %v, want %s", v.Forms[name], parsed.Bytes(), err, v.Bytes)
		}
	}
	if !maps.Equal(written, v.Forms) {
		t.Errorf("%s is written as %v, want %v", v.Bytes, written, v.Forms)
	}
	made, hasTime := k.time(id)
	if hasTime != (v.UnixMS != nil) || hasTime && made.UnixMilli() != *v.UnixMS {
		t.Errorf("%s has the time %d (%t), which is not the file's", v.Bytes, made.UnixMilli(), hasTime)
	}
}

// vectorKeyring holds the secrets of the vector that is being checked.
var vectorKeyring *typed.Keyring

type (
	keyedOrder    struct{}
	keyedLineItem struct{}
)

func (keyedOrder) Prefix() string             { return "order" }
func (keyedOrder) Keyring() *typed.Keyring    { return vectorKeyring }
func (keyedLineItem) Prefix() string          { return "line_item" }
func (keyedLineItem) Keyring() *typed.Keyring { return vectorKeyring }

func checkTyped[E typed.Entity, K typed.Kind[K]](t *testing.T, v idVector, id K) {
	var entity E
	if got := typed.From[typed.ID[E, K]](id).String(); got != v.Text || entity.Prefix() != v.Prefix {
		t.Errorf("%s is written as %s, want %s with the prefix %s", v.Bytes, got, v.Text, v.Prefix)
	}
	if parsed, err := typed.Parse[typed.ID[E, K]](v.Text); err != nil || parsed.Bare().Compare(id) != 0 {
		t.Errorf("%s parses as %x, %v, want %s", v.Text, parsed.Bytes(), err, v.Bytes)
	}
}
