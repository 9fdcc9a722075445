module github.com/atomicgen/atomicgen/column/pgxcolumn

go 1.26.0

require (
	github.com/jackc/pgx/v5 v5.13.0
	github.com/atomicgen/atomicgen v0.0.0-20270102113331-a8b01c701d8d
)

require (
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	golang.org/x/sys v0.49.0 // indirect
	golang.org/x/text v0.43.0 // indirect
)
