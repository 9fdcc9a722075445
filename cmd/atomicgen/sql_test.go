package main

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

// printed runs the command in this process, which is quicker, and returns its output.
func printed(t *testing.T, args string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := run(t.Context(), strings.Fields(args), nil, &stdout, &stderr); code != 0 {
		t.Fatalf("%s: exit %d: %s", args, code, &stderr)
	}
	return stdout.String()
}

// A database is a server, and how its dialect spells what the tests need.
type database struct {
	*sql.DB
	dialect string
	// timeLiteral and micros are formats, for a time in UTC and for its Unix microseconds.
	timeLiteral, micros string
	lastYear            int
	// uuid and binary are formats for a literal, and binaryText turns a value to hex.
	uuid, binary, binaryText string
}

func (d database) exec(t *testing.T, statements string) {
	t.Helper()
	if _, err := d.ExecContext(t.Context(), statements); err != nil {
		t.Fatalf("%v\n%s", err, statements)
	}
}

func (d database) text(t *testing.T, query string) string {
	t.Helper()
	var got sql.NullString
	if err := d.QueryRowContext(t.Context(), query).Scan(&got); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	if !got.Valid {
		return "NULL"
	}
	return got.String
}

func (d database) want(t *testing.T, expression string, want any) {
	t.Helper()
	if got := d.text(t, "SELECT "+expression); got != fmt.Sprint(want) {
		t.Errorf("%s is %s, want %v", expression, got, want)
	}
}

func (d database) at(t time.Time) string {
	return fmt.Sprintf(d.timeLiteral, t.UTC().Format("2006-01-02 15:04:05.000000"))
}

// A subject is a kind of ID in a type of column.
type subject struct {
	flags  string
	kind   anyid.Kind
	layout atomicgen.Layout // for a 128-bit kind, one with its epoch, tick and expiry
	binary bool
}

func subjects(t *testing.T) (all []subject) {
	layout := func(spec string) atomicgen.Layout {
		l, err := atomicgen.ParseLayout(spec)
		testenv.Check(t, err)
		return l
	}
	for _, l := range append(atomicgen.Presets(),
		layout("time=61,seq=2,tick=1us,epoch=1960-02-03T04:05:06.000007Z"), // beyond a float64, and the year 9999
		layout("time=20,seq=3,datacenter=2,worker=29,tick=7h0m0.000001s,epoch=1500-01-01"),
	) {
		all = append(all, subject{flags: "--layout " + l.String(), kind: anyid.Snowflake, layout: l})
	}
	unix := layout("time=48,seq=1,epoch=0")
	for _, s := range []subject{
		{flags: "--kind kairos", kind: anyid.Kairos, layout: layout("time=43,seq=1,epoch=2020-01-01")},
		{flags: "--kind ulid", kind: anyid.ULID, layout: unix},
		{flags: "--kind uuid7", kind: anyid.UUID, layout: unix},
	} {
		all = append(all, s, subject{s.flags + " --type binary", s.kind, s.layout, true})
	}
	return all
}

// text is a value as its column prints it.
func (s subject) text(v anyid.Value) string {
	switch {
	case s.kind == anyid.Snowflake:
		return v.ID.String()
	case s.binary:
		return fmt.Sprintf("%x", v.Bytes)
	}
	return v.Bytes.String()
}

func (d database) literal(s subject, v anyid.Value) string {
	switch {
	case s.kind == anyid.Snowflake:
		return s.text(v)
	case s.binary:
		return fmt.Sprintf(d.binary, s.text(v))
	}
	return fmt.Sprintf(d.uuid, s.text(v))
}

func (d database) checkAgainstGo(t *testing.T, s subject, name string) {
	script := printed(t, "sql --dialect "+d.dialect+" --name "+name+" "+s.flags)
	d.exec(t, script+script)
	l := s.layout
	wantLowest := func(at time.Time, want anyid.Value) {
		call := name + "_lowest(" + d.at(at) + ")"
		if s.binary {
			call = fmt.Sprintf(d.binaryText, call)
		}
		if at.Year() <= d.lastYear {
			d.want(t, call, s.text(want))
		}
	}
	timeOf := func(v anyid.Value) string { return fmt.Sprintf(d.micros, name+"_time("+d.literal(s, v)+")") }

	first, end := l.Epoch().UnixMicro(), l.Expiry().UnixMicro()
	instants := []int64{first, first + l.Tick().Microseconds() - 1, first + l.Tick().Microseconds(), end - 1}
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		instants = append(instants, first+random.Int64N(end-first))
	}
	// These are the hour that New York repeats in 2026, and the end of MySQL's time.
	for _, at := range []time.Time{time.Date(2026, 11, 1, 5, 30, 0, 1e3, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999999e3, time.UTC)} {
		if at.Before(l.Expiry()) {
			instants = append(instants, at.UnixMicro())
		}
	}
	for _, micros := range instants {
		at := time.UnixMicro(micros).UTC()
		low, high, err := s.kind.Bounds(l, at, at)
		testenv.Check(t, err)
		wantLowest(at, low)
		for _, v := range []anyid.Value{low, high} {
			if made, _ := v.Time(l); made.Year() <= d.lastYear {
				d.want(t, timeOf(v), made.UnixMicro())
			} else {
				d.want(t, timeOf(v), "NULL")
			}
		}
		if s.kind == anyid.Snowflake {
			for _, id := range []atomicgen.ID{high.ID, low.ID + atomicgen.ID(random.Int64N(int64(high.ID-low.ID)))} {
				d.want(t, fmt.Sprintf("%s_worker(%d)", name, id), l.Decompose(id).Worker)
			}
		}
	}

	low, high, err := s.kind.Bounds(l, l.Epoch(), l.Expiry())
	testenv.Check(t, err)
	top := anyid.Value{Kind: s.kind, ID: math.MaxInt64, Bytes: atomicgen.MustParseUUID(strings.Repeat("f", 32))}
	wantLowest(l.Epoch().Add(-time.Microsecond), low)
	wantLowest(l.Expiry(), top)
	d.want(t, name+"_lowest(NULL)", "NULL")
	d.want(t, name+"_time(NULL)", "NULL")
	strangers := map[anyid.Kind][]anyid.Value{
		anyid.Snowflake: {anyid.OfID(-1), anyid.OfID(high.ID + 1)},
		anyid.Kairos:    {anyid.OfUUID(atomicgen.UUID{2: 2})},
		anyid.UUID:      {anyid.OfUUID(atomicgen.NewUUIDv4()), anyid.OfUUID(atomicgen.UUID{6: 0x70, 8: 0xc0})},
	}
	for _, v := range strangers[s.kind] {
		d.want(t, timeOf(v), "NULL")
		if s.kind == anyid.Snowflake {
			d.want(t, name+"_worker("+s.text(v)+")", "NULL")
		}
	}
}

var june = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// fill gives a table the lowest and highest ID of each hour of June and July. It
// returns the calls that bound the last day of June, which has 48 rows.
func (d database) fill(t *testing.T, s subject, name string) (from, to string) {
	var rows []string
	for at := june; at.Before(june.AddDate(0, 2, 0)); at = at.Add(time.Hour) {
		low, high, err := s.kind.Bounds(s.layout, at, at.Add(time.Hour-1))
		testenv.Check(t, err)
		rows = append(rows, "("+d.literal(s, low)+")", "("+d.literal(s, high)+")")
	}
	d.exec(t, "INSERT INTO "+name+" (id) VALUES "+strings.Join(rows, ","))
	from, to = name+"_lowest("+d.at(june.AddDate(0, 0, 29))+")", name+"_lowest("+d.at(june.AddDate(0, 1, 0))+")"
	d.want(t, "count(*)"+rowsOf(name, from, to), 48)
	return from, to
}

func rowsOf(table, from, to string) string {
	return " FROM " + table + " WHERE id >= " + from + " AND id < " + to
}

func (d database) wantPlan(t *testing.T, explain, wanted, unwanted string) {
	t.Helper()
	if plan := d.text(t, explain); !regexp.MustCompile(wanted).MatchString(plan) || regexp.MustCompile(unwanted).MatchString(plan) {
		t.Errorf("%s gave %s", explain, plan)
	}
}

// months returns the bounds of June and July from the command, as the column prints them.
func months(t *testing.T, s subject) []any {
	args := "bounds --half-open " + strings.TrimSuffix(s.flags, " --type binary")
	if s.kind != anyid.Snowflake {
		args += " --format uuid"
	}
	ends := strings.Fields(printed(t, args+" 2026-06-01 2026-07-01") + printed(t, args+" 2026-07-01 2026-08-01"))
	var texts []any
	for _, end := range ends {
		if s.binary {
			end = strings.ReplaceAll(end, "-", "")
		}
		texts = append(texts, end)
	}
	return texts
}

func (s subject) hasATable() bool {
	return s.kind != anyid.Snowflake || s.layout == atomicgen.Snowflake
}

func (s subject) columnType(uuid, binary string) string {
	switch {
	case s.kind == anyid.Snowflake:
		return "bigint"
	case s.binary:
		return binary
	}
	return uuid
}

func TestSQLOnPostgres(t *testing.T) {
	db, err := sql.Open("pgx", testenv.StartPostgres(t, "fsync=off", "timezone=America/New_York", "datestyle=SQL,DMY").URL())
	testenv.Check(t, err)
	defer db.Close()
	d := database{db, "postgres", "'%s+00'", "(extract(epoch FROM %s - 'epoch') * 1000000)::bigint", math.MaxInt, "'%s'", `'\x%s'`, "encode(%s, 'hex')"}
	for i, s := range subjects(t) {
		t.Run(s.flags, func(t *testing.T) {
			name := fmt.Sprint("f", i)
			d.checkAgainstGo(t, s, name)
			if !s.hasATable() {
				return
			}
			bound := "'%s'"
			if s.binary {
				bound = d.binary
			}
			// A generated column needs an immutable function.
			d.exec(t, fmt.Sprintf(strings.NewReplacer("@", name, "TYPE", s.columnType("uuid", "bytea"), "?", bound).Replace(`
				CREATE TABLE @ (id TYPE PRIMARY KEY, made timestamptz GENERATED ALWAYS AS (@_time(id)) STORED) PARTITION BY RANGE (id);
				CREATE TABLE @_june PARTITION OF @ FOR VALUES FROM (?) TO (?);
				CREATE TABLE @_july PARTITION OF @ FOR VALUES FROM (?) TO (?)`), months(t, s)...))
			from, to := d.fill(t, s, name)
			d.wantPlan(t, "EXPLAIN (FORMAT JSON) SELECT *"+rowsOf(name, from, to), `"Index Name": "\w+_june_pkey"`, `july|Seq Scan|Removed`)
			// The planner inlines a function only if its body is as immutable as it is declared.
			d.wantPlan(t, fmt.Sprintf("EXPLAIN (VERBOSE, FORMAT JSON) SELECT %s_time(id), %[1]s_lowest(made) FROM %[1]s", name), `CASE`, `_time\(|_lowest\(`)
		})
	}
	d.exec(t, `CREATE SCHEMA "order";`+printed(t, "sql --name order.key")+printed(t, "sql --name order.key"))
	d.want(t, `"order".key_lowest('-infinity') || ' ' || "order".key_lowest('infinity')`, fmt.Sprint(0, int64(math.MaxInt64)))
}

func TestSQLOnMySQL(t *testing.T) {
	db := testenv.OpenMySQL(t, testenv.StartMySQL(t, "--default-time-zone=+05:45", "--innodb-flush-log-at-trx-commit=0").DSN()+"?multiStatements=true")
	db.SetMaxOpenConns(1) // counters and variables belong to a session
	d := database{db, "mysql", "'%s'", "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', %s)", 9999, "'%s'", "x'%s'", "LOWER(HEX(%s))"}
	for i, s := range subjects(t) {
		t.Run(s.flags, func(t *testing.T) {
			name := fmt.Sprint("f", i)
			d.checkAgainstGo(t, s, name)
			if !s.hasATable() {
				return
			}
			bound, ends := s.columnType(d.uuid, d.binary), months(t, s)
			if s.kind == anyid.Snowflake {
				bound = "%s"
			}
			d.exec(t, fmt.Sprintf(strings.NewReplacer("@", name, "TYPE", s.columnType("CHAR(36)", "BINARY(16)"), "?", bound).Replace(`
				CREATE TABLE @ (id TYPE PRIMARY KEY, note int) PARTITION BY RANGE COLUMNS (id)
				(PARTITION may VALUES LESS THAN (?), PARTITION june VALUES LESS THAN (?), PARTITION july VALUES LESS THAN (?))`), ends[0], ends[1], ends[3]))
			from, to := d.fill(t, s, name)
			d.exec(t, "FLUSH STATUS; SELECT *"+rowsOf(name, from, to))
			var counter string
			var reads int
			testenv.Check(t, db.QueryRow("SHOW SESSION STATUS LIKE 'Handler_read_next'").Scan(&counter, &reads))
			if reads != 48 {
				t.Errorf("the query took %d steps along the key, for 48 rows", reads)
			}
			// Oracle's EXPLAIN calls no stored function, though the query itself does.
			if !strings.Contains(d.text(t, "SELECT VERSION()"), "MariaDB") {
				d.exec(t, "SET @low = "+from+", @high = "+to+", explain_json_format_version = 1")
				from, to = "@low", "@high"
			}
			d.wantPlan(t, "EXPLAIN FORMAT=JSON SELECT *"+rowsOf(name, from, to), `(?s)"june".*"key": "PRIMARY"`, `"may"|"ALL"`)
		})
	}
	d.exec(t, "CREATE DATABASE `order`;"+printed(t, "sql --dialect mysql --name order.key")+printed(t, "sql --dialect mysql --name order.key"))
	d.want(t, "`order`.key_worker(4096)", 1)
}

func TestSQLOnMySQLLeavesWhatWasThere(t *testing.T) {
	t.Parallel()
	server := testenv.StartMySQL(t, "--log-bin=binlog", "--server-id=1")
	login := func(user string) database {
		return database{DB: testenv.OpenMySQL(t, user+":"+testenv.Password+"@tcp("+server.Addr+")/test?multiStatements=true")}
	}
	admin, script := login("test"), printed(t, "sql --dialect mysql")
	if comment, _, _ := strings.Cut(script, "\n\n"); !strings.Contains(comment, "SUPER") {
		t.Errorf("the first comment is %s", comment)
	}
	admin.exec(t, script+strings.ReplaceAll(`CREATE USER owner IDENTIFIED BY '?'; GRANT ALL ON test.* TO owner;
		CREATE USER app IDENTIFIED BY '?'; GRANT EXECUTE ON FUNCTION test.snowflake_worker TO app`, "?", testenv.Password))
	wantError := func(d database, statements, want string) {
		t.Helper()
		if _, err := d.ExecContext(t.Context(), statements); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want an error about %s", err, want)
		}
	}

	admin.exec(t, script)
	wantError(admin, printed(t, "sql --dialect mysql --name snowflake --layout discord"), "snowflake_time exists with another definition")
	admin.exec(t, "DROP FUNCTION snowflake_lowest")
	wantError(login("owner"), script, "SUPER")
	admin.want(t, "count(*) FROM information_schema.routines WHERE routine_schema = 'test'", 2)
	login("app").want(t, "snowflake_worker(4096)", 1)
}

func TestSQLAndBoundsUsage(t *testing.T) {
	for args, want := range map[string]string{
		"sql":                                             `"snowflake_time"(id bigint)`,
		"sql --layout turtle-574":                         `"turtle_574_worker"(id bigint)`,
		"sql --layout time=40,seq=4,epoch=0":              `"id_lowest"(t timestamptz)`,
		"sql --kind uuid7 --dialect mysql":                "`uuid7_time`(id CHAR(36)",
		"bounds --kind ulid 1970-01-01":                   "00000000000000000000000000\n00002JCPZZZZZZZZZZZZZZZZZZ\n",
		"bounds --half-open --json 2022-01-01 2023-01-02": `{"low":"0","high":"362387865600000"}`,
	} {
		if got := printed(t, args); !strings.Contains(got, want) {
			t.Errorf("%s printed %s, want %s", args, got, want)
		}
	}
	for args, code := range map[string]int{
		`sql --name a"b`: 2, "sql --name a`b": 2, "sql --name a$$b": 2, "sql --name Orders": 2, "sql --name a.b.c": 2,
		"sql --name " + strings.Repeat("a", 57): 2, "sql --type uuid": 2, "sql --kind ulid --layout discord": 2,
		"bounds --half-open 2025-06-01": 2, "bounds --format uuid 1h": 2, "bounds --half-open 2025-06-01 2100-01-01": 1,
	} {
		if got := cli(t, "", args); got.code != code || got.stdout != "" {
			t.Errorf("%s: %+v", args, got)
		}
	}
}
