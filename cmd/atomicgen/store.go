package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/store/storeurl"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/grpclog"
)

const storeVariable = "ATOMICGEN_STORE"

type storeFlags struct {
	cmd            *cobra.Command
	url, namespace string
}

func addStoreFlags(cmd *cobra.Command) *storeFlags {
	f := &storeFlags{cmd: cmd}
	// The variable is not the flag's default, which --help would print.
	cmd.Flags().StringVar(&f.url, "store", "", "store `URL`: file://, etcd://, postgres://, mysql://, redis:// or kubernetes:// (default $"+storeVariable+")")
	cmd.Flags().StringVar(&f.namespace, "namespace", worker.DefaultNamespace, "name of the set of worker IDs, within which IDs are unique")
	return f
}

// given reports whether a store was named, even by an empty --store: an unset
// shell variable must not quietly select the local one.
func (f *storeFlags) given() bool {
	return f.cmd.Flags().Changed("store") || os.Getenv(storeVariable) != ""
}

// A place is a namespace in an open store, and the layout to lease there.
type place struct {
	*storeurl.Opened
	namespace string
	layout    atomicgen.Layout
}

const waysOut = "This machine's own store cannot be used. Make its directory writable, " +
	"or give another with --store file:///DIR or $" + storeVariable + ". IDs of another --kind, such as uuid7, need no store"

// withWaysOut adds the ways out to a failure of this machine's own store.
func (f *storeFlags) withWaysOut(err error) error {
	if f.given() || !errors.Is(err, worker.ErrStore) {
		return err
	}
	return fmt.Errorf("%w\n%s", err, waysOut)
}

// open opens the store that was named, or else this machine's own.
func (f *storeFlags) open(ctx context.Context, l atomicgen.Layout) (place, error) {
	if !f.given() {
		p, err := f.openLocal(ctx, l)
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, waysOut)
		}
		return p, err
	}
	rawURL := f.url
	if !f.cmd.Flags().Changed("store") {
		rawURL = os.Getenv(storeVariable)
	}
	opened, err := storeurl.Open(ctx, rawURL)
	if errors.Is(err, storeurl.ErrBadURL) {
		err = usageError{err}
	}
	return place{opened, f.namespace, l}, err
}

// openLocal opens this machine's store, where each layout has its own namespace
// unless one is named.
func (f *storeFlags) openLocal(ctx context.Context, l atomicgen.Layout) (place, error) {
	dir, err := filestore.DefaultDir()
	if err != nil {
		return place{}, err
	}
	opened, err := storeurl.Open(ctx, fileURL(dir))
	if f.cmd.Flags().Changed("namespace") {
		return place{opened, f.namespace, l}, err
	}
	l = canonical(l)
	return place{opened, l.String(), l}, err
}

// fileURL names the file store in an absolute directory.
func fileURL(dir string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
	return u.String()
}

// canonical maps layouts that make the same IDs to one, so that they share
// worker IDs: it has no datacenter field, and the widest time field.
func canonical(l atomicgen.Layout) atomicgen.Layout {
	spec := l.Spec()
	spec.DatacenterBits, spec.WorkerBits = 0, spec.DatacenterBits+spec.WorkerBits
	for spec.TimeBits = 63 - spec.WorkerBits - spec.SequenceBits; ; spec.TimeBits-- {
		if widest, err := atomicgen.NewLayout(spec); err == nil { // at the latest, at l's own width
			return widest
		}
	}
}

// The command reports each failure itself, once. The drivers' loggers are global,
// and may be set only before their first use.
func init() {
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
	redis.SetLogger(silentLogger{})
}

type silentLogger struct{}

func (silentLogger) Printf(context.Context, string, ...any) {}
