package fleettest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

// A fault starts a store and returns its URL. keep marks the moment that the
// store will go back to, if it keeps anything. forget does that, and returns the
// URL of the primary afterwards.
type fault func(t *testing.T) (url string, keep func() (forget func() string))

// These leave a sign: a new history, or a namespace with no quarantine.
var faultsWithASign = map[string]fault{
	"Redis flush": func(t *testing.T) (string, func() func() string) {
		server, url := startRedis(t)
		return url, keepNothing(url, func() { redisDo(t, server, "FLUSHALL") })
	},
	"Redis restart": func(t *testing.T) (string, func() func() string) {
		server, url := startRedis(t)
		return url, keepNothing(url, func() { server.Restart() })
	},
	"Redis promotion": func(t *testing.T) (string, func() func() string) {
		primary, url := startRedis(t)
		replication := testenv.StartProxy(t, primary.Addr)
		host, port, _ := strings.Cut(replication.Addr, ":")
		replica, replicaURL := startRedis(t, "--replicaof", host, port)
		return url, func() func() string {
			redisDo(t, primary, "SET", "marker", "1")
			awaitReply(t, "1", func() string { return redisDo(t, replica, "EXISTS", "marker") })
			replication.Cut()
			return func() string {
				primary.Kill()
				redisDo(t, replica, "REPLICAOF", "NO", "ONE")
				return replicaURL
			}
		}
	},
	"PostgreSQL TRUNCATE": func(t *testing.T) (string, func() func() string) {
		url := testenv.StartPostgres(t, "fsync=off").URL()
		return url, keepNothing(url, func() { psql(t, url, "TRUNCATE atomicgen_records") })
	},
	"PostgreSQL dump": func(t *testing.T) (string, func() func() string) {
		url := testenv.StartPostgres(t, "fsync=off").URL()
		return url, func() func() string {
			dump := filepath.Join(t.TempDir(), "dump.sql")
			run(t, testenv.Tool(t, "pg_dump"), "--clean", "--file", dump, url)
			return func() string {
				run(t, testenv.Tool(t, "psql"), "-X", "-v", "ON_ERROR_STOP=1", "--single-transaction", "--file", dump, url)
				return url
			}
		}
	},
	"PostgreSQL promotion": func(t *testing.T) (string, func() func() string) {
		primary := testenv.StartPostgres(t, "fsync=off")
		standby := primary.StartStandby()
		return primary.URL(), func() func() string {
			psql(t, primary.URL(), "CREATE TABLE marker ()")
			awaitReply(t, "marker", func() string { return psql(t, standby.URL(), "SELECT to_regclass('marker')") })
			standby.Kill()
			return func() string {
				primary.Kill()
				standby.Start()
				psql(t, standby.URL(), "SELECT pg_promote()")
				return standby.URL()
			}
		}
	},
	"MySQL DELETE": func(t *testing.T) (string, func() func() string) {
		server := testenv.StartMySQL(t)
		return server.URL(), keepNothing(server.URL(), func() {
			_, err := testenv.OpenMySQL(t, server.DSN()).ExecContext(t.Context(), "DELETE FROM atomicgen_records")
			testenv.Check(t, err)
		})
	},
	"MySQL restore": func(t *testing.T) (string, func() func() string) {
		server := testenv.StartMySQL(t)
		return server.URL(), keepCopy(server.URL(), server.Backup)
	},
	"Kubernetes delete": func(t *testing.T) (string, func() func() string) {
		cluster := testenv.StartKubernetes(t)
		return cluster.URL(), keepNothing(cluster.URL(), func() {
			// Straight from etcd, which unlike the API server deletes them all at once.
			run(t, testenv.Tool(t, "etcdctl"), "--endpoints="+cluster.Etcd.Members[0].Addr, "del", "--prefix", "/registry/leases/"+testenv.KubeNamespace)
		})
	},
	"etcd delete": func(t *testing.T) (string, func() func() string) {
		etcd := testenv.StartEtcd(t, 1)
		return etcd.URL(), keepNothing(etcd.URL(), func() {
			run(t, testenv.Tool(t, "etcdctl"), "--endpoints="+etcd.Members[0].Addr, "del", "--prefix", "")
		})
	},
	"files removed": func(t *testing.T) (string, func() func() string) {
		dir := filepath.Join(t.TempDir(), "store")
		return "file://" + dir, keepNothing("file://"+dir, func() { testenv.Check(t, os.Rename(dir, dir+".lost")) })
	},
	"files restored": func(t *testing.T) (string, func() func() string) {
		root := t.TempDir()
		dir, backup := filepath.Join(root, "store"), filepath.Join(root, "backup")
		return "file://" + dir, func() func() string {
			testenv.Check(t, os.CopyFS(backup, os.DirFS(dir)))
			return func() string {
				testenv.Check(t, os.Rename(dir, filepath.Join(root, "lost")))
				testenv.Check(t, os.Rename(backup, dir))
				return "file://" + dir
			}
		}
	},
}

// These may leave no sign.
var faultsWithNoSign = map[string]fault{
	"Kubernetes snapshot": func(t *testing.T) (string, func() func() string) {
		cluster := testenv.StartKubernetes(t)
		return cluster.URL(), keepCopy(cluster.URL(), func() func() {
			restore := cluster.Etcd.Snapshot()
			return func() {
				cluster.Kill()
				restore()
				cluster.Start()
			}
		})
	},
	"etcd snapshot": func(t *testing.T) (string, func() func() string) {
		etcd := testenv.StartEtcd(t, 1)
		return etcd.URL(), keepCopy(etcd.URL(), etcd.Snapshot)
	},
	"PostgreSQL TEMPLATE copy": func(t *testing.T) (string, func() func() string) {
		admin := testenv.StartPostgres(t, "fsync=off").URL()
		url := strings.Replace(admin, "/postgres?", "/orders?", 1)
		psql(t, admin, "CREATE DATABASE orders")
		return url, keepCopy(url, func() func() {
			psql(t, admin, "ALTER DATABASE orders ALLOW_CONNECTIONS false")
			psql(t, admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'orders'")
			psql(t, admin, "CREATE DATABASE backup TEMPLATE orders")
			psql(t, admin, "ALTER DATABASE orders ALLOW_CONNECTIONS true")
			return func() {
				psql(t, admin, "DROP DATABASE orders WITH (FORCE)")
				psql(t, admin, "ALTER DATABASE backup RENAME TO orders")
			}
		})
	},
	"PostgreSQL DELETE and reload": func(t *testing.T) (string, func() func() string) {
		url := testenv.StartPostgres(t, "fsync=off").URL()
		return url, keepCopy(url, func() func() {
			psql(t, url, "CREATE TABLE backup AS TABLE atomicgen_records")
			return func() { psql(t, url, "DELETE FROM atomicgen_records; INSERT INTO atomicgen_records TABLE backup") }
		})
	},
	// The fleet fails over, and later back to the first server, which has had no write since.
	"MariaDB failback": func(t *testing.T) (string, func() func() string) {
		first, second := testenv.StartMySQL(t), testenv.StartMySQL(t)
		proxy := testenv.StartProxy(t, first.Addr)
		url := strings.Replace(first.URL(), first.Addr, proxy.Addr, 1)
		return url, keepCopy(url, func() func() {
			from, to := open(t, first.URL()), open(t, second.URL())
			proxy.Cut()
			for _, namespace := range namespaces {
				values, err := from.List(t.Context(), namespace)
				testenv.Check(t, err)
				for key, value := range values {
					_, err := to.Swap(t.Context(), namespace, key, nil, value)
					testenv.Check(t, err)
				}
			}
			proxy.Redirect(second.Addr)
			proxy.Restore()
			return func() {
				proxy.Cut()
				proxy.Redirect(first.Addr)
				proxy.Restore()
			}
		})
	},
}

func keepCopy(url string, copyStore func() (restore func())) func() func() string {
	return func() func() string {
		restore := copyStore()
		return func() string {
			restore()
			return url
		}
	}
}

func keepNothing(url string, wipe func()) func() func() string {
	return keepCopy(url, func() func() { return wipe })
}

func startRedis(t *testing.T, args ...string) (server testenv.Redis, url string) {
	server = testenv.StartRedis(t, append([]string{"--appendonly", "no", "--repl-diskless-sync-delay", "0"}, args...)...)
	return server, server.URL() + "?accept_data_loss=true"
}

// redisDo returns the reply, or the error of a replica that is still loading.
func redisDo(t *testing.T, server testenv.Redis, args ...any) string {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, ReadTimeout: time.Minute})
	defer client.Close()
	reply, err := client.Do(t.Context(), args...).Result()
	if redis.HasErrorPrefix(err, "LOADING") {
		return err.Error()
	}
	testenv.Check(t, err)
	return fmt.Sprint(reply)
}

func psql(t *testing.T, url, sql string) string {
	return run(t, testenv.Tool(t, "psql"), "-XAt", "--command", sql, url)
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

func awaitReply(t *testing.T, want string, ask func() string) {
	testenv.Eventually(t, func() error {
		if got := ask(); got != want {
			return fmt.Errorf("the reply is %q, not %q", got, want)
		}
		return nil
	})
}
