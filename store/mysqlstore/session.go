package mysqlstore

import (
	"context"
	"database/sql"
	"fmt"
)

// literal spells bytes in SQL. No character set or sql_mode changes what hex
// means, and a statement without parameters needs no round trip to prepare it.
func literal[T string | []byte](b T) string { return fmt.Sprintf("x'%x'", b) }

// A session is a connection on which every statement commits by itself, and reads
// see every commit and nothing else. A transaction would let a frozen client keep
// a row locked for hours.
type session struct {
	settings // as last read
	conn     *sql.Conn
	known    *variableNames
	// label is a comment that starts each statement. See [orphans].
	label string
}

// refresh reads the settings again, and changes those that a session cannot have.
func (c *session) refresh(ctx context.Context) error {
	found, err := c.known.read(ctx, c.conn)
	if err != nil {
		return err
	}
	c.settings = found
	if set, _ := found.changes(); set != "" {
		_, err = c.conn.ExecContext(ctx, set)
	}
	return err
}

func (c *session) queryRow(ctx context.Context, query string) *sql.Row {
	return c.conn.QueryRowContext(ctx, c.label+query)
}

// pairs runs a query for names and values. A missing table has none.
func pairs[V []byte | int64](ctx context.Context, c *session, query string) (map[string]V, error) {
	values := map[string]V{}
	rows, err := c.conn.QueryContext(ctx, c.label+query)
	if hasNumber(err, noSuchTable) {
		return values, nil
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		var value V
		if err := rows.Scan(&name, &value); err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, rows.Err()
}

// change runs a statement, and reports whether it affected any row.
func (c *session) change(ctx context.Context, statement string) (bool, error) {
	result, err := c.conn.ExecContext(ctx, c.label+statement)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
