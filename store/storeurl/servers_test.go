//go:build !wasm

package storeurl

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/redisstore"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// tlsParameters trusts the authority ca, and presents the client's certificate.
func tlsParameters(ca string, certs testenv.CertFiles) string {
	return "?ca=" + ca + "&cert=" + certs.ClientCert + "&key=" + certs.ClientKey
}

func TestEtcdTLS(t *testing.T) {
	t.Parallel()
	certs := testenv.Certs(t)
	name := "etcds://" + testenv.StartEtcdTLS(t, certs).Members[0].Addr
	mustOpen(t, name+tlsParameters(certs.CA, certs), name)
	wantRefused(t, map[string]string{
		name + tlsParameters(testenv.Certs(t).CA, certs):                                         "unknown authority",
		"etcds://u:hunter@" + name[len("etcds://"):] + tlsParameters(testenv.Certs(t).CA, certs): "unknown authority",
		name + "?ca=" + certs.CA: name,
	})
}

func TestEtcdCredentials(t *testing.T) {
	t.Parallel()
	addr := testenv.StartEtcd(t, 1, "--bcrypt-cost=4").Members[0].Addr
	admin, err := clientv3.New(clientv3.Config{Endpoints: []string{addr}, Logger: zap.NewNop()})
	testenv.Check(t, err)
	defer admin.Close()
	ctx := t.Context()
	for _, name := range []string{"root", "app"} {
		_, userErr := admin.UserAdd(ctx, name, password)
		_, roleErr := admin.RoleAdd(ctx, name)
		_, grantErr := admin.UserGrantRole(ctx, name, name)
		testenv.Check(t, errors.Join(userErr, roleErr, grantErr))
	}
	_, err = admin.RoleGrantPermission(ctx, "app", "ids/", "ids0", clientv3.PermissionType(clientv3.PermReadWrite))
	testenv.Check(t, err)
	_, err = admin.AuthEnable(ctx)
	testenv.Check(t, err)

	place := testenv.FreeAddr(t) + "," + addr + "?prefix=ids/" // the first member is down
	mustOpen(t, "etcd://app:"+escaped+"@"+place, "etcd://"+place)
	wantRefused(t, map[string]string{
		"etcd://app:hunter@" + place:         "authentication failed",
		"etcd://" + place:                    "user name is empty",
		"etcd://app:" + escaped + "@" + addr: "permission denied",
	})
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	certs := testenv.Certs(t)
	sockets := filepath.Dir(certs.CA) // the server's user can write there
	server := testenv.StartPostgres(t, "ssl=on", "ssl_cert_file="+certs.ServerCert, "ssl_key_file="+certs.ServerKey,
		"ssl_ca_file="+certs.CA, "unix_socket_directories="+sockets)
	place := server.Addr + "/postgres"
	mustOpen(t, server.URL(), "postgres://"+place)
	admin, err := pgx.Connect(t.Context(), server.URL())
	testenv.Check(t, err)
	defer admin.Close(t.Context())
	_, err = admin.Exec(t.Context(), "CREATE ROLE app SUPERUSER LOGIN PASSWORD '"+password+"'")
	testenv.Check(t, err)

	verify := "?sslmode=verify-full&sslcert=" + certs.ClientCert + "&sslkey=" + certs.ClientKey + "&sslrootcert="
	mustOpen(t, "postgresql://app:"+escaped+"@"+place+verify+certs.CA, "postgresql://"+place)
	var client string
	err = admin.QueryRow(t.Context(), "SELECT client_dn FROM pg_stat_ssl WHERE ssl").Scan(&client)
	if err != nil || client != "/CN=test" {
		t.Errorf("the server saw the certificate %q, %v", client, err)
	}
	second := "postgres://" + testenv.FreeAddr(t) + "," + place
	mustOpen(t, second+"?user=app&password="+escaped, second)
	socket := "postgres:///postgres?host=" + sockets + "&port=" + server.Port()
	mustOpen(t, socket+"&user=app&password="+escaped, socket)
	// pgx takes the first of these, and the server the second.
	mustOpen(t, server.URL()+"&pool_min_idle_conns=0&work_mem=1MB", "postgres://"+place)
	wantRefused(t, map[string]string{
		server.URL() + "&colour=red":                                             `parameter "colour"`,
		server.URL() + "&pasword=hunter":                                         `parameter "pasword"`,
		server.URL() + "&sslpassword=hunter&swordfish=1":                         "refused a parameter",
		server.URL() + "&sslpassword=hunter&swordfish.!=1":                       "refused a parameter",
		"postgres://app:hunter@swordfish@" + place:                               "authentication failed",
		"postgres://" + place + "?user=app&password=hunter":                      "authentication failed",
		"postgres://app:" + escaped + "@" + place + verify + testenv.Certs(t).CA: "unknown authority",
	})
}

func TestPostgresBehindOtherHosts(t *testing.T) {
	t.Parallel()
	primary := testenv.StartPostgres(t, "fsync=off")
	standby := primary.StartStandby()
	login := "postgres://test:" + testenv.Password + "@"

	both := standby.Addr + "," + primary.Addr + "/postgres"
	mustOpen(t, login+both, "postgres://"+both)
	chosen, err := Open(t.Context(), login+both+"?target_session_attrs=standby")
	testenv.Check(t, err)
	defer chosen.Close()
	if _, err := chosen.Store.Swap(t.Context(), "n", "k", nil, []byte("v")); !strings.Contains(fmt.Sprint(err), "25006") {
		t.Errorf("on the host that the URL asks for, Swap: %v", err)
	}

	admin, err := pgx.Connect(t.Context(), primary.URL())
	testenv.Check(t, err)
	defer admin.Close(t.Context())
	_, err = admin.Exec(t.Context(), `CREATE SCHEMA "our ids"; CREATE SCHEMA by_role; ALTER ROLE test SET search_path = by_role`)
	testenv.Check(t, err)
	pooler := testenv.StartPgBouncer(t, primary).Addr + "/postgres"
	mustOpen(t, login+pooler+"?schema=our%20ids&application_name=a%20b&client_encoding=UTF8", "postgres://"+pooler+"?schema=our+ids")
	mustOpen(t, login+pooler, "postgres://"+pooler)
	_, err = admin.Exec(t.Context(), `TABLE "our ids".atomicgen_records; TABLE by_role.atomicgen_records`)
	testenv.Check(t, err)
	wantRefused(t, map[string]string{
		login + pooler + "?search_path=by_role":            "ALTER ROLE",
		login + pooler + "?statement_timeout=1000":         "ALTER ROLE",
		login + pooler + "?sslpassword=hunter&swordfish=1": "refused a parameter",
		login + pooler + "?lock_timeout=1000":              "ALTER ROLE",
	})
	wantCounterOnlyOnceCreated(t, primary.URL()+"&")
}

// wantCounterOnlyOnceCreated takes a URL that is ready for another parameter.
func wantCounterOnlyOnceCreated(t *testing.T, rawURL string) {
	t.Helper()
	for _, c := range []struct {
		parameter string
		want      error
	}{{"create_counters=false", counter.ErrMissing}, {"create_counters=true", nil}, {"create_counters=false", nil}} {
		opened, err := Open(t.Context(), rawURL+c.parameter)
		testenv.Check(t, err)
		source, err := opened.Counter("c")
		testenv.Check(t, err)
		if _, err := counter.Create(t.Context(), source, 1); !errors.Is(err, c.want) {
			t.Errorf("with %s, Create: %v, want %v", c.parameter, err, c.want)
		}
		if _, err := source.Reserve(t.Context(), 1); !errors.Is(err, c.want) {
			t.Errorf("with %s, Reserve: %v, want %v", c.parameter, err, c.want)
		}
		testenv.Check(t, opened.Close())
	}
}

func TestRedisTLSAndCredentials(t *testing.T) {
	t.Parallel()
	certs, addr := testenv.Certs(t), testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	server := testenv.StartRedis(t, "--requirepass", password, "--tls-port", port,
		"--tls-cert-file", certs.ServerCert, "--tls-key-file", certs.ServerKey, "--tls-ca-cert-file", certs.CA)
	login := "rediss://:" + escaped + "@" + addr
	mustOpen(t, login+"/2"+tlsParameters(certs.CA, certs)+"&pool_size=3", "rediss://"+addr+"/2")
	admin := redis.NewClient(&redis.Options{Addr: server.Addr, Password: password, DB: 2})
	defer admin.Close()
	if keys, err := admin.DBSize(t.Context()).Result(); keys != 1 {
		t.Errorf("database 2 has %d keys, %v", keys, err)
	}
	testenv.Check(t, admin.Do(t.Context(), "ACL", "SETUSER", "app", "on", ">swordfish",
		"~atomicgen:*", "+eval", "+hget", "+hgetall", "+hset", "+hdel", "+config|get").Err())
	mustOpen(t, "redis://app:swordfish@"+server.Addr, "redis://"+server.Addr)

	noLogin := testenv.StartRedis(t, "--rename-command", "AUTH", "", "--rename-command", "HELLO", "")
	wantRefused(t, map[string]string{
		"redis://:hunter@" + server.Addr:                  "WRONGPASS",
		"redis://" + server.Addr:                          "NOAUTH",
		"redis://:hunter@" + noLogin.Addr:                 "unknown command",
		login + tlsParameters(testenv.Certs(t).CA, certs): "unknown authority",
		login + "?ca=" + certs.CA:                         addr,
	})
}

func TestRedisAcceptDataLoss(t *testing.T) {
	t.Parallel()
	name := testenv.StartRedis(t, "--appendonly", "no").URL()
	mustOpen(t, name+"?accept_data_loss=true", name)
	wantCounterOnlyOnceCreated(t, name+"?accept_data_loss=true&")
	for _, rawURL := range []string{name, name + "?accept_data_loss=false"} {
		opened, err := Open(t.Context(), rawURL)
		testenv.Check(t, err)
		if _, err := opened.Store.List(t.Context(), "n"); !errors.Is(err, redisstore.ErrUnsafeServer) {
			t.Errorf("List on %s = %v", rawURL, err)
		}
		testenv.Check(t, opened.Close())
	}
}

func TestRedisCluster(t *testing.T) {
	t.Parallel()
	var servers [3]testenv.Redis
	var admins [3]*redis.Client
	await := func(node int, subject, want string) {
		testenv.Eventually(t, func() error {
			if got := fmt.Sprint(admins[node].Do(t.Context(), "CLUSTER", subject).Val()); !strings.Contains(got, want) {
				return fmt.Errorf("cluster: %s", got)
			}
			return nil
		})
	}
	for i := range servers {
		_, busPort, _ := net.SplitHostPort(testenv.FreeAddr(t))
		servers[i] = testenv.StartRedis(t, "--requirepass", password,
			"--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1")
		admins[i] = redis.NewClient(&redis.Options{Addr: servers[i].Addr, Password: password})
		defer admins[i].Close()
		for earlier := range i {
			testenv.Check(t, admins[earlier].Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", servers[i].Port(), busPort).Err())
			await(earlier, "NODES", "@"+busPort+" master")
		}
	}
	server := servers[0]
	testenv.Check(t, admins[0].Do(t.Context(), "CLUSTER", "ADDSLOTSRANGE", 0, 16383).Err())

	// A failover leaves a master that has failed and has no slots. It takes two to declare that.
	servers[2].Kill()
	for _, admin := range admins[:2] {
		testenv.Check(t, admin.ConfigSet(t.Context(), "cluster-node-timeout", "2000").Err())
	}
	await(0, "NODES", "master,fail ")
	await(0, "INFO", "cluster_state:ok")

	down := testenv.FreeAddr(t)
	for rest, name := range map[string]string{"," + server.Addr + "?": "," + server.Addr, "?addr=" + server.Addr + "&": ""} {
		mustOpen(t, "redis://:"+escaped+"@"+down+rest+"cluster=true", "redis://"+down+name)
	}
}

func TestOpenedStoreHasOneConnectionUntilClosed(t *testing.T) {
	t.Parallel()
	postgres, mysql := testenv.StartPostgres(t, "fsync=off"), testenv.StartMySQL(t)
	for addr, rawURL := range map[string]string{postgres.Addr: postgres.URL(), mysql.Addr: mysql.URL()} {
		proxy := testenv.StartProxy(t, addr)
		opened, err := Open(t.Context(), strings.Replace(rawURL, addr, proxy.Addr, 1))
		testenv.Check(t, err)
		testenv.Eventually(t, func() error {
			testenv.WantSwap(t, opened.Store, "read", "read", "")
			if open := proxy.Open(); open != 1 {
				return fmt.Errorf("%s has %d connections", opened.Name, open)
			}
			return nil
		})
		testenv.Check(t, opened.Close())
		for start := time.Now(); proxy.Open() > 0; time.Sleep(time.Millisecond) {
			if time.Since(start) > 2500*time.Millisecond {
				t.Fatalf("%s left its connection to time out", opened.Name)
			}
		}
	}
}

func TestRedisClientsHonourDeadlines(t *testing.T) {
	u, err := parseServerURL("redis", testenv.FreeAddr(t)+"?pool_size=3")
	testenv.Check(t, err)
	single, _, err := newRedisClient(u, nil)
	testenv.Check(t, err)
	defer single.Close()
	if o := single.(*redis.Client).Options(); o.PoolSize != 3 || !o.ContextTimeoutEnabled {
		t.Errorf("options = %+v", o)
	}
	cluster, _, err := newRedisCluster(u, nil)
	testenv.Check(t, err)
	defer cluster.Close()
	if o := cluster.(*redis.ClusterClient).Options(); o.PoolSize != 3 || !o.ContextTimeoutEnabled {
		t.Errorf("cluster options = %+v", o)
	}
}
