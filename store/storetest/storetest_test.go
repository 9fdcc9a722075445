package storetest_test

import (
	"path"
	"slices"
	"testing"

	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
)

// A wrapper passes on only the methods of worker.Store, which is the usual mistake.
type wrapper struct{ worker.Store }

func TestSkipsAloudWithoutADescriber(t *testing.T) {
	store := wrapper{new(atomicgentest.Store)}
	var skipped []string
	storetest.Run(t, func(t *testing.T) worker.Store {
		t.Cleanup(func() {
			if t.Skipped() {
				skipped = append(skipped, path.Base(t.Name()))
			}
		})
		return store
	})
	if !slices.Equal(skipped, []string{"Describer"}) {
		t.Errorf("the suite skipped %q", skipped)
	}
}
