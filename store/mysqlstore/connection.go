package mysqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"reflect"

	"github.com/go-sql-driver/mysql"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
)

// A lender is the store's own connection, or the application's pool.
type lender interface {
	lend(ctx context.Context, use func(*session) error) error
}

var conns dedicated.Registry[*sql.DB, lender]

func newConn(db *sql.DB, purpose dedicated.Purpose) *dedicated.Conn[lender] {
	known := new(variableNames)
	return conns.Conn(db, purpose, dedicated.Driver[lender]{
		Shared: sharedPool{db, known},
		Dial:   func(ctx context.Context) (lender, error) { return dial(ctx, db, known) },
		Close:  func(own lender) { own.(ownConn).close() },
	})
}

// isDead reports a connection that has failed, or whose server takes no writes.
func isDead(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, mysql.ErrPktSync) || errors.Is(err, ErrReadOnly) ||
		hasNumber(err, nodeNotReady, serverShutdown, connectionKilled)
}

// An ownConn is configured once, and is the only connection of its pool.
type ownConn struct {
	db      *sql.DB
	session *session
}

func dial(ctx context.Context, shared *sql.DB, known *variableNames) (ownConn, error) {
	connector, err := connectorOf(shared)
	if err != nil {
		return ownConn{}, err
	}
	// The struct hides any Close method, as the connector is still the application's.
	db := sql.OpenDB(struct{ driver.Connector }{connector})
	conn, err := db.Conn(ctx)
	if err != nil {
		return ownConn{}, errors.Join(err, db.Close())
	}
	own := ownConn{db, &session{conn: conn, known: known}}
	if err := own.session.refresh(ctx); err != nil {
		own.close()
		return ownConn{}, err
	}
	return own, nil
}

// connectorOf returns what db connects with.
//
// Package sql offers no way past a pool's limit or its idle connections, and keeps
// its connector private. So this reads the field, which is set once by sql.OpenDB
// and has been there since Go 1.10. Without it, every call would borrow.
func connectorOf(db *sql.DB) (driver.Connector, error) {
	field := reflect.ValueOf(db).Elem().FieldByName("connector")
	if !field.IsValid() || field.Type() != reflect.TypeFor[driver.Connector]() {
		return nil, errors.New("sql.DB has no connector")
	}
	return *(*driver.Connector)(field.Addr().UnsafePointer()), nil
}

func (o ownConn) lend(_ context.Context, use func(*session) error) error { return use(o.session) }

func (o ownConn) close() {
	_ = o.session.conn.Close()
	_ = o.db.Close()
}

// A sharedPool is the application's. Each connection goes back as it was found.
type sharedPool struct {
	db    *sql.DB
	known *variableNames
}

var errInTransaction = errors.New("the store has no connection of its own, and the one that it borrowed was left in a transaction")

func (p sharedPool) lend(ctx context.Context, use func(*session) error) (err error) {
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if isDead(err) {
			discard(conn) // after a failover, a new connection may reach the primary
		}
		_ = conn.Close()
	}()
	found, err := p.known.read(ctx, conn)
	if err != nil {
		return err
	}
	if err := refuseOpenTransaction(ctx, conn, found); err != nil {
		return err
	}
	if set, restore := found.changes(); set != "" {
		defer func() {
			if _, err := conn.ExecContext(ctx, restore); err != nil {
				discard(conn)
			}
		}()
		if _, err := conn.ExecContext(ctx, set); err != nil {
			return err
		}
	}
	return use(&session{conn: conn, known: p.known, settings: found})
}

// refuseOpenTransaction fails if the application left a transaction open. The store
// may neither end that nor join it, since it could be rolled back. MySQL has no
// variable that tells, so this sends a statement that has no effect outside a
// transaction, and is an error inside one.
func refuseOpenTransaction(ctx context.Context, conn *sql.Conn, found settings) error {
	_, err := conn.ExecContext(ctx, `SET TRANSACTION ISOLATION LEVEL `+found.isolation())
	if hasNumber(err, transactionInProgress) {
		return errInTransaction
	}
	return err
}

// discard closes a connection, where Close would return it to the pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
