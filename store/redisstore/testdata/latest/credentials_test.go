// Package latest_test needs a newer go-redis than go.mod asks for. It is in testdata
// so that only `make latest` builds it.
package latest_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/auth"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

type provider struct{}

func (provider) Subscribe(auth.CredentialsListener) (auth.Credentials, auth.UnsubscribeFunc, error) {
	return auth.NewBasicCredentials("app", testenv.Password), func() error { return nil }, nil
}

// The default user needs no password here, so a connection that did not log in would work too.
func TestStreamingCredentials(t *testing.T) {
	server := testenv.StartRedis(t, "--user", "app", "on", ">"+testenv.Password, "~*", "+@all")
	admin := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer admin.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr, ClientName: "service", StreamingCredentialsProvider: provider{}})
	defer client.Close()

	store := redisstore.New(client)
	testenv.WantSwap(t, store, "", "a", "a")
	testenv.Check(t, client.Close()) // so that the store cannot borrow
	testenv.WantSwap(t, store, "a", "b", "b")
	for line := range strings.Lines(admin.ClientList(t.Context()).Val()) {
		if strings.Contains(line, " name=service ") != strings.Contains(line, " user=app ") {
			t.Errorf("the store did not log in: %s", line)
		}
	}
}
