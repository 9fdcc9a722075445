package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
)

// A cluster is a [redis.ClusterClient], or a type that embeds one.
type cluster interface {
	ForEachMaster(context.Context, func(context.Context, *redis.Client) error) error
	MasterForKey(ctx context.Context, key string) (*redis.Client, error)
	ReloadState(context.Context)
}

// A copyableCluster is a cluster that shows its options and its nodes.
type copyableCluster interface {
	Options() *redis.ClusterOptions
	ForEachShard(context.Context, func(context.Context, *redis.Client) error) error
}

// A clusterDialer makes the store's own clients for a cluster.
type clusterDialer struct {
	shared copyableCluster
	// last may know of nodes that an idle application's client does not.
	last atomic.Pointer[redis.ClusterClient]
}

// dial starts from whichever node answers first. go-redis would ask one at random
// for the slots, and might spend the whole call on a silent one.
func (d *clusterDialer) dial(ctx context.Context) (redis.UniversalClient, error) {
	addrs := knownNodes(d.shared)
	if last := d.last.Load(); last != nil {
		addrs = append(addrs, knownNodes(last)...)
	}
	slices.Sort(addrs)
	var clients []*redis.ClusterClient
	for _, addr := range slices.Compact(addrs) {
		options := ownOptions(d.shared.Options())
		options.Addrs = []string{addr}
		clients = append(clients, redis.NewClusterClient(options))
	}
	first, err := dedicated.First(ctx, clients, func(ctx context.Context, client *redis.ClusterClient) error {
		_, err := client.MasterForKey(ctx, recordsPrefix)
		return err
	})
	for _, client := range clients {
		if client != first {
			_ = client.Close()
		}
	}
	if first == nil {
		return nil, errors.Join(errors.New("no node of the cluster answers"), err)
	}
	d.last.Store(first)
	if d.shared.Options().ClusterSlots != nil {
		return sentinelCluster{first, startFollowing(first.ReloadState)}, nil
	}
	return first, nil
}

// knownNodes returns the addresses of a cluster's seeds and of the nodes that it has seen.
func knownNodes(c copyableCluster) []string {
	// With a context that has ended, go-redis asks no node and uses what it knows.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	var mu sync.Mutex
	addrs := slices.Clone(c.Options().Addrs)
	_ = c.ForEachShard(ended, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		addrs = append(addrs, node.Options().Addr)
		return nil
	})
	return addrs
}

// eachMaster visits the one server, or at once all of a cluster's masters that have slots.
func eachMaster(ctx context.Context, client redis.UniversalClient, visit func(redis.Cmdable) error) error {
	c, ok := client.(cluster)
	if !ok {
		return visit(client)
	}
	return c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		// From 9.24 go-redis also lists a master that has failed and been replaced.
		if !hasSlots(ctx, c, master) {
			return nil
		}
		if err := visit(master); err != nil {
			return fmt.Errorf("master %s: %w", master.Options().Addr, err)
		}
		return nil
	})
}

// keysForEverySlot is how many decimal numbers, from 0, it takes to hash to all 16,384 slots.
const keysForEverySlot = 109_758

// hasSlots reports whether the client sends any key to a master. go-redis does not
// show its map of the slots, but looks a key up in it with no round trip.
func hasSlots(ctx context.Context, c cluster, master *redis.Client) bool {
	for key := range keysForEverySlot {
		if owner, err := c.MasterForKey(ctx, strconv.Itoa(key)); err != nil || owner == master {
			return true // after an error, checking the master is the safe side
		}
	}
	return false
}
