package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

// These are the vectors of package typed.
const (
	secret      = "000102030405060708090a0b0c0d0e0f"
	keyedID     = "order_02k4tq76nqyt7jbnvx34gepkgg6"
	keyedKairos = "order_06jwgs6vyycraf4zxbq4bmk9azj"
	keyedUUID   = "order_07enjnyb85p8x2xcy9mr3d5w1nc"
)

func TestKeyedText(t *testing.T) {
	const (
		right, wrong = "0:" + secret, "0:ff" + secret
		rotated      = "1:ff" + secret + "," + right
		bare         = "676996931091701602"
	)
	file := filepath.Join(t.TempDir(), "secrets")
	testenv.Check(t, os.WriteFile(file, []byte(right+"\n"), 0o600))
	for _, c := range []struct {
		secrets, stdin, args string
		code                 int
		says                 string
	}{
		{right, "", "inspect " + keyedID, 0, bare + "  kind=snowflake prefix=order time=2028-"},
		{wrong, "", "convert --secrets-file " + file + " " + keyedID, 0, bare + "\n"},
		{rotated, keyedID + "\n" + keyedKairos, "convert", 0, bare + "\n24xj3SRyHkFzqvwM33\n"},
		{right, "", "convert --kind ulid " + keyedUUID, 0, "01FWHE4YDGFK1SHH6W1G60EECF\n"},
		{right, "", "convert --to keyed --prefix order " + bare + " 24xj3SRyHkFzqvwM33 01FWHE4YDGFK1SHH6W1G60EECF", 0,
			keyedID + "\n" + keyedKairos + "\n" + keyedUUID + "\n"},
		{right, "", "convert --to keyed user_1 order_" + bare, 0, keyedID + "\n"},
		{rotated, "", "convert --to keyed " + keyedID, 0, "order_1"},
		{right, "id\n" + keyedID + "\n" + bare + "\n", "audit", 1, "duplicates: 1\n  " + bare},

		{right, "", "convert order_01fwhe4ydgfk1shh6w1g60eecf order_24xj3SRyHkFzqvwM33 order_00000000000000000000000ABC", 0, "017f22e2-79b0-7cc3-"},
		{right, "", "convert --kind uuid order_00000000000000000000000001", 0, "00000000-0000-0000-0000-000000000001\n"},
		{right, "", "convert order_00000000000000000000000001", 1, "give --kind uuid"},
		{right, keyedID[:19] + "\n" + keyedID, "audit", 1, "line 1: after the prefix"},
		{right, keyedID[:20] + "\n" + keyedID, "audit", 1, "line 1: after the prefix"},
		{right, "https://shop.example/" + keyedID[:20] + "\n" + keyedID, "inspect", 1, "line 1: after the prefix"},
		{right, "https://shop.example/orders/" + keyedID + "?tab=line_items\n(" + keyedKairos + ").\n", "inspect", 0, "\n24xj3SRyHkFzqvwM33  kind=kairos"},
		{right, "", "inspect https://shop.example/orders/" + keyedID + ".", 0, bare + "  kind=snowflake prefix=order"},

		{"", "", "inspect " + keyedID, 1, "keyed text needs its secrets"},
		{"", "", "inspect " + keyedID[len("order_"):], 1, "keyed text needs its secrets"},
		{"", "", "convert --kind kairos order_000000000000000000000000abc", 1, "keyed text needs its secrets"},
		{"", "order_z" + keyedID[len("order_0"):] + "\n" + bare, "audit", 1, "line 1: \"order_z"},
		{"", "", "convert 005830E78000123456789ABCDEF 005830e78000123456789abcdef", 0, "1TdR6R7ZZmgKrVAjFL\n1TdR6R7ZZmgKrVAjFL\n"},
		{wrong, "", "inspect " + keyedID, 1, "another secret"},
		{right, "", "inspect " + keyedUUID, 1, "needs --kind"},
		{right, "", "inspect --kind snowflake " + keyedKairos, 1, "no snowflake ID"},
		{"1:" + secret, "", "inspect " + keyedID, 1, "needs secret 0"},
		{secret, "", "inspect " + keyedID, 1, "NUMBER:HEX"},
		{"", "", "inspect --secrets-file " + right + " " + keyedID, 1, "cannot read --secrets-file"},
		{"", "", "convert --to keyed --prefix order 1", 2, "needs its secrets"},
		{right, "", "convert --to keyed 1", 1, "give --prefix"},
		{right, "", "convert --to keyed --prefix user order_1", 1, `not "user"`},
		{right, "", "convert --to keyed --prefix Order 1", 2, "a-z"},
		{right, "", "convert --prefix order 1", 2, "for --to keyed"},
	} {
		cmd := command(t, strings.Fields(c.args)...)
		cmd.Env, cmd.Stdin = append(cmd.Env, secretsVariable+"="+c.secrets), strings.NewReader(c.stdin)
		got := finish(t, cmd)
		if all := got.stdout + got.stderr; got.code != c.code || !strings.Contains(all, c.says) || strings.Contains(all, secret) {
			t.Errorf("%s: %+v; want %d and %q", c.args, got, c.code, c.says)
		}
	}
}
