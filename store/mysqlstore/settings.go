package mysqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// settings are a session's variables by name. No server has all of settingNames.
type settings map[string]string

const settingNames = `'autocommit', 'transaction_isolation', 'tx_isolation',
	'read_only', 'innodb_read_only', 'version', 'wsrep_on', 'wsrep_sync_wait',
	'group_replication_group_name', 'group_replication_single_primary_mode', 'group_replication_consistency'`

// variableNames holds those of settingNames that the server has, once it has been asked.
type variableNames struct{ atomic.Pointer[[]string] }

// read returns a connection's settings. It uses SHOW VARIABLES, which is slow, only
// to learn which exist.
func (known *variableNames) read(ctx context.Context, conn *sql.Conn) (settings, error) {
	if names := known.Load(); names != nil {
		found, err := selectSettings(ctx, conn, *names)
		if !hasNumber(err, unknownVariable) { // else this is another kind of server
			return found, err
		}
	}
	shown, err := pairs[[]byte](ctx, &session{conn: conn}, `SHOW VARIABLES WHERE variable_name IN (`+settingNames+`)`)
	if err != nil {
		return nil, err
	}
	found := settings{}
	for name, value := range shown {
		found[name] = string(value)
	}
	names := slices.Sorted(maps.Keys(found))
	known.Store(&names)
	return found, nil
}

func selectSettings(ctx context.Context, conn *sql.Conn, names []string) (settings, error) {
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	if err := conn.QueryRowContext(ctx, `SELECT @@`+strings.Join(names, `, @@`)).Scan(targets...); err != nil {
		return nil, err
	}
	found := settings{}
	for i, name := range names {
		found[name] = values[i].String
	}
	return found, nil
}

// isOn reads a switch, which servers spell as a number or as a word.
func isOn(value string) bool { return value != "" && value != "0" && value != "OFF" }

// readOnlySwitches cover an Aurora reader too, on which only the second is on.
var readOnlySwitches = []string{"read_only", "innodb_read_only"}

func (s settings) readOnly() bool {
	return slices.ContainsFunc(readOnlySwitches, func(name string) bool { return isOn(s[name]) })
}

// readOnlySQL is a column with the present values of the readOnlySwitches that the
// server has, separated by spaces.
func (s settings) readOnlySQL() string {
	column := `concat_ws(' ', ''`
	for _, name := range readOnlySwitches {
		if _, exists := s[name]; exists {
			column += `, @@` + name
		}
	}
	return column + `)`
}

func (s settings) inGroup() bool { return s["group_replication_group_name"] != "" }

// hasHistory reports whether every client's writes go to this one server.
func (s settings) hasHistory() bool {
	multiPrimary := isOn(s["wsrep_on"]) || s.inGroup() && !isOn(s["group_replication_single_primary_mode"])
	return !multiPrimary && !strings.Contains(s["version"], "Vitess")
}

// isolation returns the session's level, as a statement spells it.
func (s settings) isolation() string {
	return strings.ReplaceAll(cmp.Or(s["transaction_isolation"], s["tx_isolation"]), "-", " ")
}

// changes returns a statement that makes a connection a [session], and one that
// undoes it. Both are empty if it needs none.
func (s settings) changes() (set, restore string) {
	var sets, restores []string
	change := func(name, from, to string) {
		sets, restores = append(sets, name+" = "+to), append(restores, name+" = "+from)
	}
	if !isOn(s["autocommit"]) {
		change("autocommit", "0", "1")
	}
	for _, name := range []string{"transaction_isolation", "tx_isolation"} {
		if s[name] == "READ-UNCOMMITTED" {
			change(name, "'READ-UNCOMMITTED'", "'READ-COMMITTED'")
		}
	}
	// By default a node of a cluster answers before it has applied the others' commits.
	if isOn(s["wsrep_on"]) && s["wsrep_sync_wait"] != "7" {
		change("wsrep_sync_wait", s["wsrep_sync_wait"], "7") // before reads, updates and inserts
	}
	if level := s["group_replication_consistency"]; s.inGroup() && level != "" && level != "BEFORE" {
		change("group_replication_consistency", "'"+level+"'", "'BEFORE'")
	}
	if sets == nil {
		return "", ""
	}
	return "SET SESSION " + strings.Join(sets, ", "), "SET SESSION " + strings.Join(restores, ", ")
}
