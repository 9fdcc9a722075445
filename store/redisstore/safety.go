package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// ErrUnsafeServer reports a server that may evict or forget records, or will not
// say. Match it with [errors.Is]. The message names the settings and the fix.
var ErrUnsafeServer = errors.New("the server may lose data")

// A refusal is an ErrUnsafeServer, with what is wrong and what to do.
type refusal struct{ problem, advice string }

func (r *refusal) Error() string {
	return fmt.Sprintf("%v: %s; %s", ErrUnsafeServer, r.problem, r.advice)
}
func (r *refusal) Unwrap() error { return ErrUnsafeServer }

// refuse offers the fix and, for those who cannot make it, the safe way to do without.
func refuse(problem, fix string) error {
	return &refusal{problem, fix + ". If you cannot, as on a hosted server, use AcceptDataLoss with worker.WithLossyStore " +
		"(accept_data_loss=true in the URL, with --lossy-store), which keeps leases apart when records are lost"}
}

// settings are read one by one, since CONFIG GET takes a list only from Redis 7.
var settings = []string{"appendonly", "appendfsync", "no-appendfsync-on-rewrite", "maxmemory", "maxmemory-policy"}

// execChecked executes a pipeline and checks the server that did. A pipeline has
// one connection and is retried whole, so no restart or failover can come between
// its commands and the check.
func execChecked(ctx context.Context, pipe redis.Pipeliner) error {
	replies := make([]*redis.MapStringStringCmd, len(settings))
	for i, name := range settings {
		replies[i] = pipe.ConfigGet(ctx, name)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		if denial := replies[0].Err(); isDenial(denial) {
			return refuse(fmt.Sprintf("its settings cannot be checked (%v)", denial), "allow CONFIG GET")
		}
		return err
	}
	values := make(map[string]string, len(settings))
	for i, name := range settings {
		value, ok := replies[i].Val()[name]
		if !ok {
			return refuse("CONFIG GET does not report "+name, "use a server that does")
		}
		values[name] = value
	}
	return checkSettings(values)
}

// isDenial tells a command that is forbidden or removed from an outage or a
// wrong password, for which accepting data loss would be bad advice.
func isDenial(err error) bool {
	return slices.ContainsFunc([]string{"NOPERM", "unknown command", "unknown subcommand"},
		func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// checkSettings names every unsafe setting, so that one visit to the server fixes them all.
func checkSettings(values map[string]string) error {
	var problems, fixes []string
	want := func(name, safe string) {
		if values[name] != safe {
			problems = append(problems, name+" is "+values[name])
			fixes = append(fixes, `"`+name+" "+safe+`"`)
		}
	}
	want("appendonly", "yes")
	want("appendfsync", "always")
	want("no-appendfsync-on-rewrite", "no")
	// The volatile policies evict only keys that expire.
	if values["maxmemory"] != "0" && !strings.HasPrefix(values["maxmemory-policy"], "volatile-") {
		want("maxmemory-policy", "noeviction")
	}
	if problems == nil {
		return nil
	}
	return refuse(strings.Join(problems, ", "), "configure it with "+strings.Join(fixes, " and "))
}
