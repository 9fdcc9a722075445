package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	google "github.com/google/uuid"
	"github.com/mr-tron/base58"
	"github.com/oklog/ulid/v2"
	"github.com/atomicgen/atomicgen"
	"github.com/sony/sonyflake"
)

func TestULIDsAgreeWithOklog(t *testing.T) {
	for range 10000 {
		for _, u := range []atomicgen.ULID{atomicgen.NewULID(), atomicgen.ULID(ulid.Make()), atomicgen.ULID(atomicgen.NewUUIDv4())} {
			theirs := must(ulid.ParseStrict(u.String()))
			back := must(atomicgen.ParseULID(strings.ToLower(ulid.ULID(u).String())))
			if theirs != ulid.ULID(u) || back != u || int64(theirs.Time()) != u.Time().UnixMilli() {
				t.Fatalf("%x: they read %x, we read %x", u, theirs[:], back)
			}
		}
	}
}

func TestUUIDsAgreeWithGoogle(t *testing.T) {
	for range 10000 {
		for _, u := range []atomicgen.UUID{
			atomicgen.NewUUIDv4(), atomicgen.NewUUIDv7(),
			atomicgen.UUID(google.New()), atomicgen.UUID(must(google.NewV7())), atomicgen.UUID(must(google.NewUUID())),
		} {
			theirs, back := google.MustParse(u.String()), must(atomicgen.ParseUUID(google.UUID(u).URN()))
			if theirs != google.UUID(u) || back != u || int(theirs.Version()) != u.Version() || theirs.Variant() != google.RFC4122 {
				t.Fatalf("%s: they read %s, we read %s", u, theirs, back)
			}
			if at, ok := u.Time(); ok != (u.Version() != 4) || ok && !at.Equal(time.Unix(theirs.Time().UnixTime())) {
				t.Fatalf("%s: time %s, %v", u, at, ok)
			}
		}
	}
}

func TestBase58AgreesWithMrTron(t *testing.T) {
	ids, texts := varied(atomicgen.KairosAt)
	for i, id := range ids {
		if theirs := base58.Encode(id.Bytes()); strings.TrimLeft(theirs, "1") != strings.TrimLeft(texts[i], "1") {
			t.Fatalf("%x is %s, and %s there", id, texts[i], theirs)
		}
	}
}

func TestPresetsReadThePeersIDs(t *testing.T) {
	start := time.Now()
	snowflake.NodeBits, snowflake.StepBits, snowflake.Epoch = 10, 12, defaultBwmarrinEpoch
	sony := sonyflake.NewSonyflake(sonyflake.Settings{MachineID: func() (uint16, error) { return 613, nil }})
	for l, id := range map[atomicgen.Layout]int64{
		atomicgen.Twitter:   must(snowflake.NewNode(613)).Generate().Int64(),
		atomicgen.Sonyflake: int64(must(sony.NextID())),
	} {
		if p := l.Decompose(atomicgen.ID(id)); p.Worker != 613 || p.Time.Before(start.Add(-2*l.Tick())) || p.Time.After(time.Now()) {
			t.Errorf("%s reads an ID made at %s as %v", l, start, p)
		}
	}
}

// Taken before a benchmark changes it.
var defaultBwmarrinEpoch = snowflake.Epoch
