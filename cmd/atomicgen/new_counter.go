package main

import (
	"context"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/counter"
)

func (n *newRun) printCounter(ctx context.Context) error {
	if err := n.refuseFlags("--kind counter", "worker", "range", "layout", "namespace", "ttl", "wait", "lossy-store", "trusted-store"); err != nil {
		return err
	}
	if n.changed("first") && !n.create {
		return usagef("--first needs --create")
	}
	needs := usagef("--kind counter needs --name, and a postgres://, mysql:// or redis:// --store")
	if n.name == "" || !n.store.given() {
		return needs
	}
	p, err := n.store.open(ctx, *n.layout)
	if err != nil {
		return err
	}
	defer p.Close()
	source, err := p.Counter(n.name)
	if err != nil {
		return needs
	}
	if n.create {
		if err := n.createCounter(ctx, source); err != nil {
			return err
		}
	}
	// An allocator would fetch ahead, and so leave a gap after every run.
	return printIDs(ctx, n, anyid.OfID, func(dst []atomicgen.ID) (filled int, err error) {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		ranges, err := source.Reserve(ctx, len(dst))
		for _, r := range ranges {
			for i := range r.Last - r.First + 1 {
				dst[filled] = atomicgen.ID(r.First + i)
				filled++
			}
		}
		return filled, usageIfArgument(err)
	})
}

func (n *newRun) createCounter(ctx context.Context, source counter.Source) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	created, err := counter.Create(ctx, source, n.first)
	if err == nil && !created && n.changed("first") {
		n.warnf("counter %q exists already, so --first has no effect", n.name)
	}
	return usageIfArgument(err)
}
