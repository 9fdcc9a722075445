package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/worker"
)

func TestService(t *testing.T) {
	t.Setenv("ATOMICGEN_SECRETS", "1:ffeeddccbbaa99887766554433221100,0:000102030405060708090a0b0c0d0e0f")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ntp := testenv.StartNTP(t, 0, nil)
	dir, done := t.TempDir(), make(chan error)
	go func() {
		defer listener.Close()
		done <- serve(ctx, listener, dir, []string{ntp.Addr})
	}()

	for _, c := range []struct {
		method, path string
		status       int
		body         string
	}{
		{"GET", "/ready", http.StatusOK, `^$`},
		{"POST", "/orders", http.StatusOK, `^\{"id":"order_1[0-9a-z]{26}"\}\n$`},
		{"GET", "/orders/order_02k4tq76nqyt7jbnvx34gepkgg6", http.StatusOK, `"order_1`},
		{"GET", "/orders/order_676996931091701602", http.StatusNotFound, `not found`},
		{"GET", "/metrics", http.StatusOK, `snowflake_ids_generated_total\{generator="orders"\} 1\n`},
	} {
		request, err := http.NewRequest(c.method, "http://"+listener.Addr().String()+c.path, nil)
		testenv.Check(t, err)
		response, err := http.DefaultClient.Do(request)
		testenv.Check(t, err)
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.status || !regexp.MustCompile(c.body).Match(body) {
			t.Errorf("%s: %s\n%s", c.path, response.Status, body)
		}
	}

	stop()
	testenv.Check(t, <-done)
	store, err := filestore.Open(dir)
	testenv.Check(t, err)
	if _, records, err := worker.List(t.Context(), store, "orders"); err != nil || len(records) != 1 || records[0].State != worker.Released {
		t.Errorf("after shutdown the records are %+v, %v", records, err)
	}
}
