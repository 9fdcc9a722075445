package testenv

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is the password of every test server that has one.
const Password = "s3cret-in-tests"

// Postgres is a PostgreSQL server. Kill is its immediate shutdown.
type Postgres struct{ *Server }

// URL returns the superuser's connection URL.
func (p Postgres) URL() string {
	return "postgres://test:" + Password + "@" + p.Addr + "/postgres?sslmode=disable"
}

func (p Postgres) ping() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// StartPostgres starts a new cluster. Settings are "name=value".
func StartPostgres(t testing.TB, settings ...string) Postgres {
	t.Helper()
	initdb := Tool(t, "initdb")
	p := Postgres{newServer(t)}
	out, err := unprivileged(p.Dir, initdb, "--no-sync", "--locale=C", "--encoding=UTF8", "--auth=password",
		"--username=test", "--pwfile="+p.writeFile("password", Password), p.path("data")).CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.run(settings...)
	return p
}

func (p Postgres) run(settings ...string) {
	p.t.Helper()
	p.command = []string{Tool(p.t, "postgres"), "-D", p.path("data"), "-h", "127.0.0.1", "-p", p.Port(), "-k", ""}
	for _, setting := range settings {
		p.command = append(p.command, "-c", setting)
	}
	p.ready, p.stop = p.ping, syscall.SIGQUIT
	p.Start()
}

// StartStandby starts a streaming standby from a copy of p, which it restarts.
// The standby is synchronous once synchronous_standby_names is '*'.
func (p Postgres) StartStandby() Postgres {
	p.t.Helper()
	standby := Postgres{newServer(p.t)}
	p.stop = os.Interrupt // a clean shutdown leaves no half-written log to diverge at
	p.Kill()
	p.stop = syscall.SIGQUIT
	copyDir(p.t, p.path("data"), standby.path("data"))
	p.Start()
	standby.writeFile("data/standby.signal", "")
	standby.run(fmt.Sprintf("primary_conninfo=host=127.0.0.1 port=%s user=test password=%s", p.Port(), Password), "fsync=off")
	return standby
}
