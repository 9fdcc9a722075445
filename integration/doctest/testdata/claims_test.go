// This file joins the guides' package orders, and checks what their prose says of it.

package main

import (
	"encoding/json"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/typed"
)

func TestStoredForms(t *testing.T) {
	const plain = "order_527020637013676032"
	id := typed.From[OrderID](atomicgen.ID(527020637013676032))
	message, err := json.Marshal(OrderPlaced{Order: toStored(id)})
	check(t, err)
	var log strings.Builder
	logShipped(slog.New(slog.NewTextHandler(&log, nil)), id)
	if string(message) != `{"order":"`+plain+`"}` || cacheKey(id) != "receipt:"+plain || !strings.Contains(log.String(), "order="+plain) {
		t.Errorf("got the message %s, the key %s and the log %s", message, cacheKey(id), &log)
	}
	if back := toPublic(toStored(id)); back != id {
		t.Errorf("%v came back as %v", id, back)
	}
}

func TestWire(t *testing.T) {
	fresh, err := atomicgen.Snowflake.Compose(atomicgen.Parts{Time: time.Now()})
	check(t, err)
	if id, err := orderIDFromWire(int64(fresh)); err != nil || id.Bare() != fresh {
		t.Errorf("%d gave %d, %v", fresh, id.Bare(), err)
	}
	for _, n := range []int64{0, -1, 42, math.MaxInt64} {
		if _, err := orderIDFromWire(n); err == nil {
			t.Errorf("%d was accepted", n)
		}
	}
}

func TestUploads(t *testing.T) {
	pool := newDatabase(t)
	_, err := pool.Exec(t.Context(), "CREATE TABLE uploads (id uuid PRIMARY KEY)")
	check(t, err)
	id := atomicgen.NewUUIDv7()
	var stored atomicgen.UUID
	check(t, pool.QueryRow(t.Context(), "INSERT INTO uploads (id) VALUES ($1) RETURNING id", id).Scan(&stored))
	if stored != id {
		t.Errorf("stored %v, want %v", stored, id)
	}
}

func TestClockNeedsPartition(t *testing.T) {
	pool := newDatabase(t)
	clock := atomicgentest.NewClock(t)
	// In the 2030s, the real months' partitions will for a while cover the clock's time.
	if time.Until(clock.Wall()).Abs() > 130*24*time.Hour {
		id, err := clock.NewGenerator(atomicgen.Snowflake).Next()
		check(t, err)
		_, err = pool.Exec(t.Context(), "INSERT INTO orders VALUES ($1, 'teapot')", id)
		if err == nil || !strings.Contains(err.Error(), `no partition of relation "orders" found for row`) {
			t.Errorf("got %v, want the error that the guide quotes", err)
		}
	}
	clock.Set(time.Now())
	wantCreated(t, service{db: pool, ids: clock.NewGenerator(atomicgen.Snowflake)})
}
