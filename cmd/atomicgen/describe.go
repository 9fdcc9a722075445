package main

import (
	"encoding/hex"
	"strconv"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

// A description is what inspect prints of one ID. Its lines are appended by hand,
// because fmt and encoding/json take several times as long as the rest of the work.
type description struct {
	anyid.Value
	atomicgen.Parts // only a 64-bit ID has a worker and a sequence
	hasTime         bool
}

func describe(v anyid.Value, l atomicgen.Layout) (description, error) {
	if v.Kind == anyid.Snowflake {
		return description{v, l.Decompose(v.ID), true}, l.Check(v.ID)
	}
	at, hasTime := v.Time(l)
	return description{v, atomicgen.Parts{Time: at}, hasTime}, nil
}

func (d *description) appendText(b []byte) []byte {
	b = d.Append(b, d.Kind.Own())
	b = append(append(b, "  kind="...), d.Kind...)
	if d.Prefix != "" {
		b = append(append(b, " prefix="...), d.Prefix...)
	}
	if d.Kind == anyid.UUID {
		b = appendInt(b, " version=", d.Bytes.Version())
	}
	if d.hasTime {
		b = appendStamp(append(b, " time="...), d.Parts.Time)
	}
	if d.Kind == anyid.Snowflake {
		b = appendInt(b, " worker=", d.Worker)
		b = appendInt(b, " sequence=", d.Sequence)
	} else {
		b = hex.AppendEncode(append(b, " bytes="...), d.Bytes[:])
	}
	return append(b, '\n')
}

// appendJSON appends a line of `inspect --json`, whose keys are a promise. No value
// needs escaping, since each has only letters, digits, '-' and '_'.
func (d *description) appendJSON(b []byte) []byte {
	b = append(append(append(b, `{"kind":"`...), d.Kind...), '"')
	b = d.appendForm(b, `,"id":"`, d.Kind.Own())
	if d.Prefix != "" {
		b = append(append(append(b, `,"prefix":"`...), d.Prefix...), '"')
	}
	if d.hasTime {
		b = appendInt(b, `,"unix_ms":`, d.Parts.Time.UnixMilli())
	}
	if d.Kind == anyid.Snowflake {
		b = appendInt(b, `,"worker":`, d.Worker)
		b = appendInt(b, `,"sequence":`, d.Sequence)
	} else {
		b = append(hex.AppendEncode(append(b, `,"bytes":"`...), d.Bytes[:]), '"')
	}
	switch d.Kind {
	case anyid.Kairos:
		b = d.appendForm(b, `,"base58":"`, anyid.Base58)
		b = d.appendForm(b, `,"base32":"`, anyid.Base32)
		b = d.appendForm(b, `,"hex":"`, anyid.Hex)
	case anyid.UUID:
		b = appendInt(b, `,"version":`, d.Bytes.Version())
	}
	return append(b, "}\n"...)
}

// appendForm appends a key with its opening quote, the ID in a format, and the closing quote.
func (d *description) appendForm(b []byte, key string, f anyid.Format) []byte {
	return append(d.Append(append(b, key...), f), '"')
}

func appendInt[N int | int64](b []byte, label string, n N) []byte {
	return strconv.AppendInt(append(b, label...), int64(n), 10)
}
