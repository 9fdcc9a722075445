package storeurl

import (
	"context"
	"errors"
	"fmt"
)

func openEtcd(context.Context, *serverURL) (*Opened, error) {
	return nil, fmt.Errorf("etcd's client does not build for WebAssembly: %w", errors.ErrUnsupported)
}
