// Command service is an example of a service that needs IDs: a leased
// generator, keyed text in its URLs, a readiness route, metrics and a clean
// shutdown.
//
//	export ATOMICGEN_SECRETS=0:$(openssl rand -hex 32)
//	go run ./examples/service
//	curl -X POST 127.0.0.1:8080/orders
//	curl 127.0.0.1:8080/orders/order_…
//	curl 127.0.0.1:8080/ready
//	curl 127.0.0.1:8080/metrics
//
// It uses the file store, which coordinates one machine. For a fleet, give
// Acquire an etcdstore, kubestore, pgstore, mysqlstore or redisstore instead.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/metrics"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/typed"
	"github.com/atomicgen/atomicgen/worker"
)

func main() {
	defaultDir, _ := filestore.DefaultDir() // without one, Open asks for -dir
	addr := flag.String("addr", "127.0.0.1:8080", "address to listen on")
	dir := flag.String("dir", defaultDir, "directory of the file store")
	ntp := flag.String("ntp", "", "NTP servers, split by commas, to check the clock against in place of the kernel, which is not asked under seccomp")
	flag.Parse()

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = serve(ctx, listener, *dir, strings.FieldsFunc(*ntp, func(r rune) bool { return r == ',' }))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// serve runs until ctx ends. It finishes its requests before it gives its
// worker ID back, so that none of them fails.
func serve(ctx context.Context, listener net.Listener, dir string, ntpServers []string) (err error) {
	if keyring, err = loadKeyring(); err != nil {
		return err
	}
	store, err := filestore.Open(dir)
	if err != nil {
		return err
	}
	// IDs are unique only within a namespace. The command has another by default, so
	// use `atomicgen new --namespace orders` for IDs that must differ from ours.
	lease, err := worker.Acquire(ctx, store, atomicgen.Snowflake, worker.WithNamespace("orders"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Close()) }()

	clock, err := drift.Start(drift.WithServers(ntpServers...))
	if err != nil {
		return err
	}
	defer clock.Close()

	server := &http.Server{Handler: routes(lease, clock), ReadHeaderTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	slog.Info("listening", "address", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return server.Shutdown(grace)
}

// keyring is set before the first request.
var keyring *typed.Keyring

// loadKeyring reads the variable that the command reads too, so that `atomicgen
// inspect` can decode a URL. A service that stores its orders must insist on it.
func loadKeyring() (*typed.Keyring, error) {
	if list := os.Getenv("ATOMICGEN_SECRETS"); list != "" {
		return typed.ParseKeyring(list)
	}
	slog.Warn("ATOMICGEN_SECRETS is not set, so this run's URLs will stop working when it ends")
	return typed.NewKeyring(0, []byte(rand.Text()))
}

type orderEntity struct{}

func (orderEntity) Prefix() string          { return "order" }
func (orderEntity) Keyring() *typed.Keyring { return keyring }

// An orderID is a bigint to a database, and keyed text to a client.
type orderID = typed.ID[orderEntity, atomicgen.ID]

type order struct {
	ID orderID `json:"id"`
}

func (o order) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(o) // the client has gone
}

func routes(lease *worker.Lease, clock *drift.Monitor) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector("orders", lease), metrics.NewClockCollector(clock))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, _ *http.Request) {
		if lease.Ready() != nil { // the lease logs why
			http.Error(w, "no worker ID", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) {
		// A second is enough to ride out the renewal after a pause.
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		id, err := lease.NextContext(ctx)
		if err != nil {
			http.Error(w, "no ID is available", http.StatusServiceUnavailable)
			return
		}
		order{typed.From[orderID](id)}.send(w)
	})
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, err := typed.Parse[orderID](r.PathValue("id"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		// A real service would pass id to its query here, and check who may see the row.
		order{id}.send(w)
	})
	return mux
}
