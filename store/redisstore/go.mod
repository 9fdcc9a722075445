module github.com/atomicgen/atomicgen/store/redisstore

go 1.26.0

require (
	github.com/redis/go-redis/v9 v9.6.3
	github.com/atomicgen/atomicgen v0.0.0-20270102113331-a8b01c701d8d
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	golang.org/x/sys v0.49.0 // indirect
)
