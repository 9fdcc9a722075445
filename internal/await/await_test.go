package await

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

var errBusy = errors.New("busy")

func TestRetryDoublesUpToTheLongestDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries []time.Time
		err := Backoff{time.Second, 4 * time.Second}.Retry(t.Context(), func() (bool, error) {
			tries = append(tries, time.Now())
			return len(tries) < 5, errBusy
		})
		if !errors.Is(err, errBusy) || len(tries) != 5 {
			t.Fatalf("%d tries, then %v", len(tries), err)
		}
		for i, delay := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 4 * time.Second} {
			if pause := tries[i+1].Sub(tries[i]); pause < delay/2 || pause > delay {
				t.Errorf("pause %d was %s, want a half to a whole of %s", i, pause, delay)
			}
		}
	})
}

func TestRetryKeepsTheCauseWhenTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Backoff{time.Hour, time.Hour}.Retry(ctx, func() (bool, error) { return true, errBusy })
	if !errors.Is(err, errBusy) || !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v, want both causes", err)
	}
}

func TestOrAbandon(t *testing.T) {
	if err := OrAbandon(t.Context(), func() error { return errBusy }); !errors.Is(err, errBusy) {
		t.Errorf("a finished call gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	err := OrAbandon(ctx, func() error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a stuck call gave %v", err)
	}
}
