package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/await"
)

// CheckDurability reads every master's settings, as `atomicgen doctor` does. It
// returns an error if the store refuses them, or if a server is a replica or
// cannot be asked. The warnings name replicas, since a failover can lose writes,
// and the settings that [AcceptDataLoss] lets pass.
func (s *Store) CheckDurability(ctx context.Context) ([]string, error) {
	var mu sync.Mutex
	var warnings []string
	warn := func(warning string) {
		mu.Lock()
		defer mu.Unlock()
		warnings = append(warnings, warning)
	}
	err := await.OrAbandon(ctx, func() error {
		err := checkMasters(ctx, s.shared)
		if unsafe, ok := errors.AsType[*refusal](err); ok && s.acceptDataLoss {
			warn("data loss is accepted and " + unsafe.problem + ": after a crash, holders must be back within seconds, and counters can repeat")
		} else if err != nil {
			return err
		}
		return eachMaster(ctx, s.shared, func(master redis.Cmdable) error { return checkReplicas(ctx, master, warn) })
	})
	if err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	return warnings, nil
}

func checkReplicas(ctx context.Context, master redis.Cmdable, warn func(string)) error {
	info, err := master.Info(ctx, "replication").Result()
	switch {
	case isDenial(err):
		warn("it may have replicas, whose promotion can lose writes: the user needs +info to see, or every holder --lossy-store")
	case err != nil:
		return err
	case strings.Contains(info, "\nrole:slave"):
		return errors.New("the server is a replica, which takes no writes: connect to the master")
	case !strings.Contains(info, "\nconnected_slaves:0"):
		warn("it has asynchronous replicas, and promoting one can lose writes: holders must reach it within seconds, and counters can repeat")
	}
	return nil
}
