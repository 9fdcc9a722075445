package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen/internal/fakeclock"
)

func TestRealIgnoresABubble(t *testing.T) {
	before, mono := time.Now(), Real{}.Monotonic()
	if InBubble() {
		t.Error("InBubble is true outside one")
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Hour)
		wall, elapsed := Real{}.Wall().Sub(before.Round(0)), Real{}.Monotonic()-mono
		if !InBubble() || wall.Abs() > time.Minute || elapsed.Abs() > time.Minute {
			t.Errorf("InBubble = %v, and the real clocks moved by %s and %s", InBubble(), wall, elapsed)
		}
	})
}

// slow takes some time over each reading of the wall clock.
type slow struct {
	*fakeclock.Clock
	delay time.Duration
}

func (c slow) Wall() time.Time {
	defer c.Advance(c.delay)
	return c.Clock.Wall()
}

func TestSteps(t *testing.T) {
	clock := fakeclock.New(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC))
	var w Watcher
	for _, c := range []struct {
		source     Source
		move, want time.Duration
	}{
		{clock, time.Hour, 0}, // there is nothing to compare with
		{clock, -time.Second, -time.Second},
		{clock, 0, 0},
		{clock, 400 * time.Microsecond, 0},
		{slow{clock, time.Second}, 0, 0},
		{slow{clock, time.Second}, time.Minute, 0},
		{clock, 0, time.Minute}, // left for a reader that was not paused
	} {
		clock.Advance(time.Second)
		clock.Step(c.move)
		w.Source = c.source
		if step := w.NewStep(); step != c.want {
			t.Errorf("%T moved by %s: the step is %s, want %s", c.source, c.move, step, c.want)
		}
	}
	if back, forward := w.Steps(); back != 1 || forward != 1 {
		t.Errorf("counted %d steps back and %d forward", back, forward)
	}
	if stepped := Duration(w.Read().Stepped); stepped != time.Minute-time.Second {
		t.Errorf("the steps add up to %s", stepped)
	}
}

// Each reading is slower than the last, but not by enough to be discarded. Then a reader
// that was paused inside record stores the error bound of the first.
func TestAStaleErrorBoundShowsNoStep(t *testing.T) {
	clock := fakeclock.New(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC))
	var w Watcher
	for _, micros := range []time.Duration{0, 400, 1200, 2800} {
		clock.Advance(time.Second)
		w.Source = slow{clock, micros * time.Microsecond}
		w.Read()
	}
	w.took.Store(0)
	w.Source = clock
	if step := w.NewStep(); step != 0 {
		t.Errorf("it found a step of %s", step)
	}
}
