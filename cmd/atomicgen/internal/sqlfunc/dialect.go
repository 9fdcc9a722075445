package sqlfunc

import (
	"fmt"
	"hash/crc32"
)

// A dialect is how a database spells each step. The strings are formats for fmt.
type dialect struct {
	quote string
	// privileges is a comment that says what the script needs.
	privileges string
	// create takes a function's name, parameter, result type and expression.
	create string
	// guard, if not nil, returns a statement that fails if a function cannot be created
	// as it is given, because another has its name.
	guard func(function) string

	timeType string
	// lastYear is the last that timeType holds.
	lastYear int
	// timeLiteral takes a date and time in UTC, and so does epochLiteral, whose
	// result is for the next two.
	timeLiteral, epochLiteral string
	// addMicros takes an epoch and a number of microseconds.
	addMicros string
	// ticksSince takes an epoch and the microseconds in a tick, and counts whole
	// ticks up to the parameter t.
	ticksSince string

	uuid, binary column
	// matches takes text and a regular expression.
	matches string
	// fromHex takes 12 digits. toHex takes a number, how many digits to give it,
	// and the digits that follow.
	fromHex, toHex string
}

// A column is a type that holds 16 bytes.
type column struct {
	sqlType string
	// digits is the 32 lower-case hexadecimal digits of the parameter id.
	digits string
	// fromDigits is a format that undoes it.
	fromDigits string
}

// PostgreSQL inlines an IMMUTABLE function only if all that it calls is immutable
// too. Adding to a timestamptz is not, so the sum is made with no zone. An interval
// is multiplied in floating point, so days and microseconds are added apart.
var postgres = dialect{
	quote:      `"`,
	privileges: "-- It needs the CREATE privilege on the schema.\n",
	create:     "CREATE OR REPLACE FUNCTION %s(%s) RETURNS %s\nLANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$\nSELECT %s\n$$;\n",

	timeType:     "timestamptz",
	lastYear:     294276,
	timeLiteral:  "timestamptz '%s+00'",
	epochLiteral: "timestamp '%s'",
	addMicros: "(%s\n    + (%s) / 86400000000 * interval '1 day'" +
		"\n    + (%[2]s) %% 86400000000 * interval '1 microsecond') AT TIME ZONE 'UTC'",
	ticksSince: "div(extract(epoch FROM (t AT TIME ZONE 'UTC') - %s) * 1000000, %d)::bigint",

	uuid:    column{"uuid", "encode(uuid_send(id), 'hex')", "(%s)::uuid"},
	binary:  column{"bytea", "encode(id, 'hex')", "decode(%s, 'hex')"},
	matches: "%s ~ '%s'",
	fromHex: "('x' || %s)::bit(48)::bigint",
	toHex:   "lpad(to_hex(%s), %d, '0') || '%s'",
}

// Each MySQL function is a single statement, so a client needs no DELIMITER. Text
// is ASCII, which converts to any column's character set and so keeps its index in use.
//
// The script drops nothing. A function that is dropped loses its grants, and stays lost
// if the creation then fails, even within MariaDB's CREATE OR REPLACE. MySQL has had
// IF NOT EXISTS since 8.0.29, and before that a second run fails with no harm done.
var mysql = dialect{
	quote: "`",
	privileges: "-- It needs the CREATE ROUTINE privilege. With the binary log on it also needs SUPER,\n" +
		"-- unless log_bin_trust_function_creators is on. It leaves existing functions alone.\n",
	create: "CREATE FUNCTION /*M! IF NOT EXISTS */ /*!80029 IF NOT EXISTS */ %s(%s) RETURNS %s\n" +
		"DETERMINISTIC NO SQL SQL SECURITY INVOKER\nRETURN %s;\n",
	guard: refuseOtherDefinition,

	timeType:     "DATETIME(6)",
	lastYear:     9999,
	timeLiteral:  "TIMESTAMP '%s'",
	epochLiteral: "TIMESTAMP '%s'",
	addMicros:    "TIMESTAMPADD(MICROSECOND, %[2]s, %[1]s)",
	ticksSince:   "(TIMESTAMPDIFF(MICROSECOND, %s, t) DIV %d)",

	uuid: column{"CHAR(36) CHARACTER SET ascii", "LOWER(REPLACE(id, '-', ''))",
		"INSERT(INSERT(INSERT(INSERT(%s, 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"},
	binary:  column{"VARBINARY(16)", "LOWER(HEX(id))", "UNHEX(%s)"},
	matches: "%s REGEXP '%s'",
	fromHex: "CAST(CONV(%s, 16, 10) AS SIGNED)",
	toHex:   "CONCAT(LPAD(LOWER(HEX(%s)), %d, '0'), '%s')",
}

// refuseOtherDefinition keeps IF NOT EXISTS from passing over a function for another
// layout. Outside a stored program MySQL has no conditional error, but it quotes a
// bad sql_mode in one. The stored text may have gained carriage returns (0d) or a
// semicolon (3b) on its way. The names need no escaping, since they match validName.
func refuseOtherDefinition(f function) string {
	schema := "database()"
	if f.schema != "" {
		schema = "'" + f.schema + "'"
	}
	return fmt.Sprintf(`SET sql_mode = IF(EXISTS(SELECT 1 FROM information_schema.routines
    WHERE routine_schema = %s AND routine_type = 'FUNCTION' AND routine_name = '%s'
    AND routine_definition <> '' AND CRC32(REPLACE(REPLACE(routine_definition, x'0d', ''), x'3b', '')) <> %d),
  '%[2]s exists with another definition: drop it or choose another --name', @@sql_mode);
`, schema, f.name, crc32.ChecksumIEEE([]byte("RETURN "+f.body)))
}
