package testenv

import (
	"fmt"
	"testing"
)

// PgBouncer is a PgBouncer that pools by transaction.
type PgBouncer struct{ *Server }

// URL returns the superuser's connection URL, through the pooler.
func (b PgBouncer) URL() string { return Postgres(b).URL() }

// Two server connections are few enough that clients must share them, and
// enough for their transactions to race.
const pgBouncerConfig = `[databases]
postgres = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = plain
auth_file = %s
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_login_retry = 1
max_client_conn = 500
`

// StartPgBouncer starts a pooler in front of a server.
func StartPgBouncer(t testing.TB, postgres Postgres) PgBouncer {
	t.Helper()
	tool := Tool(t, "pgbouncer")
	b := PgBouncer{newServer(t)}
	users := b.writeFile("users", fmt.Sprintf("%q %q\n", "test", Password))
	b.command = []string{tool, b.writeFile("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, postgres.Port(), b.Port(), users))}
	b.ready = Postgres(b).ping
	b.Start()
	return b
}
