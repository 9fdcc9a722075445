//go:build go1.26

package atomicgen

import (
	"testing"
	"testing/cryptotest"
)

func TestCryptoRandIsTheSource(t *testing.T) {
	draw := func(opts ...Option) (UUID, uint64) {
		cryptotest.SetGlobalRandom(t, 1)
		return NewUUIDv4(), must(must(NewSource(opts...)).Kairos()).Random() << 22
	}
	v4, crypto := draw(WithCryptoRand())
	v4Again, cryptoAgain := draw(WithCryptoRand())
	if _, chacha := draw(); v4 != v4Again || crypto != cryptoAgain || chacha == crypto {
		t.Errorf("with crypto/rand seeded: %s, %s; %x, %x, %x", v4, v4Again, crypto, cryptoAgain, chacha)
	}
	wantError(t, errOf(New(Snowflake, 0, WithCryptoRand())), ErrArgument)
}
