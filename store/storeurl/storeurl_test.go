package storeurl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// password has every character that breaks a URL, between two telltales.
const password = "hunter/#?@%&:= +swordfish"

var escaped = strings.ReplaceAll(url.QueryEscape(password), "+", "%20")

func wantNoSecret(t *testing.T, text string) {
	t.Helper()
	for _, secret := range []string{"hunter", "swordfish", "54321", testenv.Password} {
		if strings.Contains(text, secret) {
			t.Errorf("a password shows in: %s", text)
		}
	}
}

// mustOpen also checks that the store works, after Open's context has ended.
func mustOpen(t *testing.T, rawURL, wantName string) *Opened {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	opened, err := Open(ctx, rawURL)
	cancel()
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, opened.Close()) })
	if opened.Name != wantName {
		t.Errorf("Name = %q, want %q", opened.Name, wantName)
	}
	if got, err := opened.Store.Swap(t.Context(), "n", "k", nil, []byte("v")); err != nil || string(got) != "v" {
		t.Fatalf("Swap on %s = %q, %v", wantName, got, err)
	}
	_, describes := opened.Store.(worker.Describer)
	_, local := opened.Store.(worker.Local)
	if describes == strings.HasPrefix(wantName, "etcd") || local != strings.HasPrefix(wantName, "file") {
		t.Errorf("%s is a Describer: %t, and Local: %t", wantName, describes, local)
	}
	return opened
}

// wantRefused opens URLs all at once, as some wait out a timeout. Each must
// fail to connect, with an error that has the given text.
func wantRefused(t *testing.T, causes map[string]string) {
	t.Helper()
	var wg sync.WaitGroup
	for rawURL, cause := range causes {
		wg.Go(func() {
			_, err := Open(t.Context(), rawURL)
			if err == nil || errors.Is(err, ErrBadURL) || !strings.Contains(err.Error(), cause) {
				t.Errorf("Open(%q) = %v, want a failure to connect with %q", rawURL, err, cause)
			}
			wantNoSecret(t, fmt.Sprint(err))
		})
	}
	wg.Wait()
}

func TestFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b@c")
	name := "file:///" + strings.TrimPrefix(filepath.ToSlash(filepath.Dir(dir)), "/") + "/a%20b@c"
	mustOpen(t, name, name)
	opened := mustOpen(t, name+"/../a%20b@c/", name)
	if _, err := os.Stat(dir); err != nil {
		t.Error(err)
	}
	if _, err := opened.Counter("c"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Counter: %v", err)
	}
}

func TestBadURLs(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	// With its context over, a URL that is wrongly accepted still dials nothing.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	addr := testenv.FreeAddr(t)
	cases := map[string]string{
		"": "must start", "host=x password=hunter": "must start", "oracle://u:hunter@ADDR": "must start",
		"u:hunter@ADDR": "must start", "hunter://ADDR": "must start",
		"file": "absolute", "file://": "absolute", "file://dir": "absolute", "file://u:hunter@/dir": "absolute",
		"file://dir?password=hunter": "no parameters", "file://%zz": "%25",

		"etcd://ADDR/path": "no path", "etcd://hunter@ADDR": "both", "etcd://:hunter@ADDR": "both",
		"etcd://ADDR?ca=x": "etcds://", "etcd://ADDR?prefix=": "empty", "etcd://ADDR?dial_timeout=0s": "positive",
		"etcds://ADDR?cert=x": "together", "etcds://ADDR?ca=": "name a file", "etcds://ADDR?ca=missing": "read the ca",
		"etcds://ADDR?ca=" + os.DevNull: "no PEM", "etcds://ADDR?cert=" + os.DevNull + "&key=hunter": "read the key",

		"postgres://ADDR?schema=": "empty", "postgres://ADDR?create_counters=no": "true or false", "redis://ADDR?create_counters=": "true or false",
		"postgres:///db?host=": "no host", "postgres://ADDR/db?host=,": "no host",
		"postgres://u:hunter@ADDR?sslmode=x&password=hunter&sslpassword=swordfish": "sslmode",
		"postgres://u:hunter@ADDR?pool_max_conns=0&password=swordfish":             "pool_max_conns",
		"postgres://ADDR?default_query_exec_mode=x&password=swordfish":             "exec_mode",
		"postgres://ADDR?pool_health_check_period=0s":                              "positive",

		"redis://ADDR?ca=x": "rediss://", "redis://ADDR?accept_data_loss=yes": "true or false",
		"redis://ADDR,ADDR": "cluster=true", "redis://ADDR/1?cluster=true": "database 0",
		"redis://ADDR?cluster=true&addr=:1": "each host", "redis://ADDR?cluster=true&addr=u:hunter%40ADDR": "each host",
		"redis://:hunter@ADDR/x":    "database",
		"redis://ADDR?pool_size=-1": "negative", "redis://:hunter@ADDR?max_redirects=1": "max_redirects",

		"mysql://ADDR/db": "a user", "mysql://u:hunter@ADDR": "a database", "mysql://u@ADDR,ADDR/db": "one host",
		"mysql://u@ADDR/db?ca=x": "mysqls://", "mysql://u@ADDR/db?dial_timeout=5": "positive",

		"kubernetes://ADDR": "only a namespace", "kubernetes://u:hunter@shop": "only a namespace", "kubernetes://shop/x": "only a namespace",
		"kubernetes://shop?token=hunter": "unknown parameter", "kubernetes://shop?ca=x": "need server",
		"kubernetes://?server=https://ADDR": "needs a namespace", "kubernetes://Shop?server=https://ADDR": "a-z",
		"kubernetes://shop?server=ADDR": "https://HOST", "kubernetes://shop?server=https://u:hunter%40ADDR": "https://HOST",
		"kubernetes://shop?server=http://ADDR&token_file=x": "server=https://", "kubernetes://shop?server=https://ADDR&token_file=hunter": "read the token",
	}
	for _, scheme := range []string{"etcd", "etcds", "postgres", "postgresql", "redis", "rediss", "mysql", "mysqls"} {
		for rest, want := range map[string]string{
			"": "no host", "/": "no host", "u:hunter@": "no host", ":54321": "each host", "ADDR,": "each host",
			"u:hunter": "each host", "u:654321": "port", "[hunter]:1": "IPV6",
			"ADDR?hunter": "unknown parameter", "ADDR&password=hunter": "each host", "h&password=hunter": "each host",
			"ADDR?password=hunter%zz": "percent-encode", "ADDR?password=hunter#swordfish": "percent-encode",
			"ADDR?password=hunter;swordfish": "percent-encode", "ADDR?password=hunter&password=swordfish": "twice",
			"ADDR/db&password=hunter": "one '?'", "ADDR?db=1?password=hunter": "one '?'",
		} {
			cases[scheme+"://"+rest] = want
		}
		if !strings.HasPrefix(scheme, "postgres") { // whose server is the judge of these
			cases[scheme+"://u:hunter@ADDR?colour=red"] = "colour"
			cases[scheme+"://u@ADDR?pasword=hunter"] = "pasword"
			cases[scheme+"://u@ADDR?password=hunter&swordfish=1"] = "unknown parameter"
		}
		for _, start := range []string{"hunter", "54321", "x@hunter"} {
			for _, breaker := range []string{"/", "?", "#", "%", " ", "\n", "?db=", "://"} {
				cases[scheme+"://u:"+start+breaker+"swordfish@ADDR"] = "percent-encode"
			}
		}
	}
	for rawURL, want := range cases {
		_, err := Open(ctx, strings.ReplaceAll(rawURL, "ADDR", addr))
		if !errors.Is(err, ErrBadURL) || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) = %v, want ErrBadURL with %q", rawURL, err, want)
		}
		wantNoSecret(t, fmt.Sprint(err))
	}
}

func TestName(t *testing.T) {
	for rest, want := range map[string]string{
		"u:hunter@swordfish@a:1,b/db?password=hunter": "a:1,b/db",
		"hunter@[::1]:1,[::2]":                        "[::1]:1,[::2]",
		"/db?host=/run/pg&sslpassword=hunter":         "/db?host=/run/pg",
		"[fe80::1%25eth0]:1,a_b":                      "[fe80::1%eth0]:1,a_b",
	} {
		u, err := parseServerURL("postgres", rest)
		testenv.Check(t, err)
		if got := u.name(); got != "postgres://"+want {
			t.Errorf("name of %q = %q", rest, got)
		}
	}
}

func TestPostgresHostsKeepTheirPorts(t *testing.T) {
	t.Setenv("PGPORT", "")
	for rest, want := range map[string]string{
		"a:1,b,[::1]:2/db":        "[a:1 b:5432 ::1:2]",
		"[fe80::1%25eth0],b:1/db": "[fe80::1%eth0:5432 b:1]",
		"a:1/db?host=/run/pg":     "[/run/pg:1]",
	} {
		u, err := parseServerURL("postgres", rest)
		testenv.Check(t, err)
		u.query.Set("sslmode", "disable")
		config, err := postgresConfig(u)
		testenv.Check(t, err)
		hosts := []string{fmt.Sprint(config.ConnConfig.Host, ":", config.ConnConfig.Port)}
		for _, other := range config.ConnConfig.Fallbacks {
			hosts = append(hosts, fmt.Sprint(other.Host, ":", other.Port))
		}
		if got := fmt.Sprint(hosts); got != want {
			t.Errorf("the hosts of %s are %s; want %s", rest, got, want)
		}
	}
}

func TestUnreachable(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", testenv.FreeAddr(t)) // it never accepts
	testenv.Check(t, err)
	defer listener.Close()
	causes := map[string]string{}
	for _, addr := range []string{testenv.FreeAddr(t), listener.Addr().String()} {
		for _, scheme := range []string{"etcd", "etcds", "postgres", "redis", "rediss"} {
			causes[scheme+"://u:"+escaped+"@"+addr] = scheme + "://" + addr
		}
		causes["etcd://"+addr] = addr
		causes["redis://:hunter@"+addr+"?cluster=true"] = addr
		causes["postgres://"+addr+"?password="+escaped] = addr
	}
	wantRefused(t, causes)

	for _, scheme := range []string{"etcd", "postgres", "redis"} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		limit := map[bool]string{true: "?connect_timeout=3600", false: "?dial_timeout=1h"}[scheme == "postgres"]
		if _, err := Open(ctx, scheme+"://"+listener.Addr().String()+limit); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", scheme, err)
		}
	}
}
