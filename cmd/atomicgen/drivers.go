package main

import (
	"context"
	"io"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/grpclog"
)

// The command reports each failure itself, once. These loggers are global, and
// may be set only before their first use.
func init() {
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
	redis.SetLogger(silentLogger{})
}

type silentLogger struct{}

func (silentLogger) Printf(context.Context, string, ...any) {}
