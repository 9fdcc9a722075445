module github.com/atomicgen/atomicgen/bench

go 1.26.0

require (
	github.com/bwmarrin/snowflake v0.3.0
	github.com/gofrs/uuid/v5 v5.5.1
	github.com/google/uuid v1.6.0
	github.com/influxdata/influxdb v1.12.2
	github.com/jackc/pgx/v5 v5.13.0
	github.com/mr-tron/base58 v1.3.1
	github.com/oklog/ulid/v2 v2.1.2
	github.com/phuslu/log v1.0.121
	github.com/redis/go-redis/v9 v9.6.3
	github.com/rs/xid v1.6.0
	github.com/atomicgen/atomicgen v0.0.0
	github.com/atomicgen/atomicgen/store/pgstore v0.0.0
	github.com/atomicgen/atomicgen/store/redisstore v0.0.0
	github.com/segmentio/ksuid v1.0.4
	github.com/sony/sonyflake v1.2.0
	go.jetify.com/typeid/v2 v2.0.0-alpha.3
	golang.org/x/perf v0.0.0-20260908200009-22c9c6c9d4da
	golang.org/x/sys v0.49.0
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/jackc/puddle/v2 v2.2.3 // indirect
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	golang.org/x/sync v0.24.0 // indirect
	golang.org/x/text v0.43.0 // indirect
)

replace (
	github.com/atomicgen/atomicgen => ../
	github.com/atomicgen/atomicgen/store/pgstore => ../store/pgstore
	github.com/atomicgen/atomicgen/store/redisstore => ../store/redisstore
)

tool golang.org/x/perf/cmd/benchstat
