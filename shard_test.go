package atomicgen

import "testing"

// Users store these numbers. A failure here is a break, never a test to update.
func TestShardIsFrozen(t *testing.T) {
	for _, c := range []struct {
		id      ID
		n, want int
	}{
		{0, 16, 0},
		{1, 16, 5},
		{4194304, 16, 13},
		{676996931091701602, 1, 0},
		{676996931091701602, 1000, 234},
		{676996931091701603, 1000, 708},
		{9223372036854775807, 2147483647, 758388094},
	} {
		if got := c.id.Shard(c.n); got != c.want {
			t.Errorf("ID(%d).Shard(%d) = %d, want %d", c.id, c.n, got, c.want)
		}
	}
}

func TestShardNeedsAShard(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		wantError(t, err, ErrArgument)
	}()
	ID(1).Shard(0)
}
