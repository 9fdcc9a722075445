package integration

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
)

// Each file in testdata holds what the release that it is named for wrote: a line
// has the name of a sample, a format and the quoted bytes. The oldest release's
// file has only the lines that differ, and the newest only keyed IDs. A failure here
// is a break, never a file to update.
func TestReleasedBytes(t *testing.T) {
	eachVector(t, "1e44862.tsv", func(t *testing.T, s sample, format, data string) {
		switch kind, isSQL := strings.CutPrefix(format, "SQL "); {
		case isSQL:
			checkReleasedSQL(t, s, kind, data)
		case format == "Redis":
			checkReleasedRedis(t, s, data)
		default:
			checkReleasedEncoding(t, s, format, data)
		}
	})
	// That release differs only in having written each Kairos as an empty document.
	eachVector(t, "f50c1db.tsv", func(t *testing.T, s sample, format, data string) {
		if err := encoders[format].unmarshal([]byte(data), s.empty()); !errors.Is(err, atomicgen.ErrType) && !errors.Is(err, atomicgen.ErrLength) {
			t.Errorf("reading a lost ID gave %v", err)
		}
	})
}

// That release wrote these for keyed IDs, which can no longer read them.
func TestStoredKeyedIDsOpenThroughPlain(t *testing.T) {
	eachVector(t, "8ad17cb.tsv", func(t *testing.T, s sample, format, data string) {
		stored := plainOf(t, s)
		if format == "Redis" {
			checkReleasedRedis(t, stored, data)
			wantPlainError(t, "a hash", redis.NewMapStringStringResult(map[string]string{"one": data}, nil).Scan(s.empty()))
			wantPlainError(t, "a key", redis.NewStringResult(data, nil).Scan(field(s.empty(), "One").Addr().Interface()))
			return
		}
		checkReleasedEncoding(t, stored, format, data)
		wantPlainError(t, "reading", encoders[format].unmarshal([]byte(data), s.empty()))
	})
}

func eachVector(t *testing.T, file string, check func(t *testing.T, s sample, format, data string)) {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	suite.Check(t, err)
	for line := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n") {
		cells := strings.Split(line, "\t")
		data, err := strconv.Unquote(cells[2])
		suite.Check(t, err)
		t.Run(file+"/"+cells[0]+"/"+cells[1], func(t *testing.T) { check(t, samples[cells[0]], cells[1], data) })
	}
}

func checkReleasedEncoding(t *testing.T, s sample, format, data string) {
	got := s.empty()
	suite.Check(t, encoders[format].unmarshal([]byte(data), got))
	suite.Equal(t, "reading", got, s.record)
	// gob names each type, and numbers them in the order that a process meets them.
	if format != "gob" {
		written, err := encoders[format].marshal(s.record)
		suite.Check(t, err)
		suite.Equal(t, "writing", string(written), data)
	}
}

func checkReleasedSQL(t *testing.T, s sample, kind, data string) {
	var stored driver.Value = data
	switch kind {
	case "bytes":
		stored = []byte(data)
	case "int64":
		n, err := strconv.ParseInt(data, 10, 64)
		suite.Check(t, err)
		stored = n
	}
	got := field(s.empty(), "One")
	suite.Check(t, got.Addr().Interface().(sql.Scanner).Scan(stored))
	suite.Equal(t, "Scan", got.Interface(), s.ids[1])
	sent, err := driver.DefaultParameterConverter.ConvertValue(s.ids[1])
	suite.Check(t, err)
	suite.Equal(t, "Value", sent, stored)
}

func checkReleasedRedis(t *testing.T, s sample, data string) {
	hash, key := s.empty(), field(s.empty(), "One")
	suite.Check(t, redis.NewMapStringStringResult(map[string]string{"one": data}, nil).Scan(hash))
	suite.Check(t, redis.NewStringResult(data, nil).Scan(key.Addr().Interface()))
	suite.Equal(t, "a hash and a key", []any{field(hash, "One").Interface(), key.Interface()}, []any{s.ids[1], s.ids[1]})
	written, err := s.ids[1].(encoding.BinaryMarshaler).MarshalBinary()
	suite.Check(t, err)
	suite.Equal(t, "writing", string(written), data)
}
