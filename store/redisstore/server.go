package redisstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/await"
)

// A script is a call of Lua code that uses keys of one slot and returns a list of strings.
type script struct {
	source     string
	keys, args []string
	// isRead marks the read of one record, which is too frequent to check the server.
	isRead bool
}

// eval sends the source each time. It is short, and a pipeline cannot fall back
// from EVALSHA when a restart has emptied the server's cache.
func (s script) eval(ctx context.Context, to redis.Scripter) *redis.Cmd {
	return to.Eval(ctx, s.source, s.keys, s.args)
}

// run runs a script, and returns the result of a write only if Redis will remember it.
//
// It returns when ctx ends, which go-redis does not while it awaits a reply: it
// never notices a cancellation, and by default not a deadline. The abandoned
// call ends when its client is closed, or at that client's own timeout.
func (s *Store) run(ctx context.Context, via *conn, sc script) (reply []string, err error) {
	err = via.Use(ctx, func(ctx context.Context, client redis.UniversalClient) (dead bool, err error) {
		var result []string // which an abandoned call may still set
		err = await.OrAbandon(ctx, func() (err error) {
			result, err = s.runBlocking(ctx, client, sc)
			return err
		})
		if err == nil {
			reply = result
		}
		return isDead(err), err
	})
	return reply, err
}

func (s *Store) runBlocking(ctx context.Context, client redis.UniversalClient, sc script) ([]string, error) {
	if s.acceptDataLoss || sc.isRead && s.foundSafe.Load() {
		return sc.eval(ctx, client).StringSlice()
	}
	if !s.foundSafe.Load() {
		if err := checkMasters(ctx, client); err != nil {
			return nil, err
		}
		s.foundSafe.Store(true)
	}
	reply, err := runOnMaster(ctx, client, sc)
	if errors.Is(err, ErrUnsafeServer) {
		s.foundSafe.Store(false)
	}
	return reply, err
}

func runOnMaster(ctx context.Context, client redis.UniversalClient, sc script) ([]string, error) {
	c, ok := client.(cluster)
	if !ok {
		return runChecked(ctx, client, sc)
	}
	// CONFIG has no key to be routed by, so the master is chosen here.
	master, err := c.MasterForKey(ctx, sc.keys[0])
	if err != nil {
		return nil, err
	}
	reply, err := runChecked(ctx, master, sc)
	if err == nil {
		return reply, nil
	}
	c.ReloadState(ctx) // the slot may have a new master
	if !redis.HasErrorPrefix(err, "MOVED ") && !redis.HasErrorPrefix(err, "ASK ") {
		return nil, fmt.Errorf("master %s: %w", master.Options().Addr, err)
	}
	// Only the cluster client can follow a redirection, and it does not say where to.
	reply, err = sc.eval(ctx, client).StringSlice()
	if err != nil {
		return nil, err
	}
	return reply, checkMasters(ctx, client)
}

// checkMasters checks every server that a script could run on.
func checkMasters(ctx context.Context, client redis.UniversalClient) error {
	if _, ok := client.(*redis.Ring); ok {
		return &refusal{"a Ring moves keys to another shard when one is down",
			"use a client for one server or a cluster, or risk duplicate IDs with AcceptDataLoss"}
	}
	return eachMaster(ctx, client, func(master redis.Cmdable) error {
		return withPipeline(master, func(pipe redis.Pipeliner) error { return execChecked(ctx, pipe) })
	})
}

func runChecked(ctx context.Context, node redis.Cmdable, sc script) ([]string, error) {
	var reply *redis.Cmd
	err := withPipeline(node, func(pipe redis.Pipeliner) error {
		reply = sc.eval(ctx, pipe)
		return execChecked(ctx, pipe)
	})
	if err != nil {
		return nil, err
	}
	return reply.StringSlice()
}
