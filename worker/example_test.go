package worker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/worker"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// tempStore stands in for the store that a fleet shares.
func tempStore() (store worker.Store, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	store, err = filestore.Open(dir)
	check(err)
	return store, func() { check(os.RemoveAll(dir)) }
}

func ExampleAcquire() {
	store, remove := tempStore()
	defer remove()

	lease, err := worker.Acquire(context.Background(), store, atomicgen.Turtle, worker.WithNamespace("orders"))
	check(err)
	defer lease.Close()

	id, err := lease.Next()
	fmt.Println(id > 0, err)
	// Output: true <nil>
}

func ExampleBackfill() {
	store, remove := tempStore()
	defer remove()

	reserved, err := worker.Reserve(context.Background(), store, atomicgen.Snowflake,
		worker.WithNamespace("orders"), worker.WithRange(1000, 1023))
	check(err)
	backfill, err := worker.NewBackfill(atomicgen.Snowflake, reserved)
	check(err)
	defer backfill.Close()

	id, err := backfill.At(time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC))
	fmt.Println(atomicgen.Snowflake.Decompose(id).Time, err)
	// Output: 2024-02-29 12:00:00 +0000 UTC <nil>
}
