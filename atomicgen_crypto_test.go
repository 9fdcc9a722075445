//go:build go1.26

package atomicgen

import (
	"testing"
	"testing/cryptotest"
)

func TestCryptoRandIsTheSource(t *testing.T) {
	draw := func(opts ...Option) (UUID, UUID, uint64) {
		cryptotest.SetGlobalRandom(t, 1)
		s := must(NewSource(opts...))
		return NewUUIDv4(), s.UUIDv4(), must(s.Kairos()).Random() << 22
	}
	v4, sourceV4, kairos := draw(WithCryptoRand())
	if a, b, c := draw(WithCryptoRand()); a != v4 || b != sourceV4 || c != kairos {
		t.Errorf("with crypto/rand seeded alike: %s, %s and %x, then %s, %s and %x", v4, sourceV4, kairos, a, b, c)
	}
	if _, b, c := draw(); b == sourceV4 || c == kairos {
		t.Errorf("the default Source drew %s and %x from crypto/rand", b, c)
	}
	wantError(t, errOf(New(Snowflake, 0, WithCryptoRand())), ErrArgument)
}
