// Package atomicgen makes unique, time-ordered IDs with one compare-and-swap,
// no lock and no allocation.
//
// Everything here is safe for concurrent use. IDs are not secrets: they reveal
// when they were made, and 64-bit IDs are easy to guess.
//
// A [Generator] issues 64-bit IDs for one worker of a [Layout], such as
// [Snowflake] or [Turtle]. They rise strictly, and are unique as long as each
// worker ID has one user at a time. Package worker guarantees that for a fleet.
//
// [NewKairos], [NewULID], [NewUUIDv7] and [NewUUIDv4] need no set-up, and are
// unique between processes by chance. The first three rise strictly within a
// process. [NewRandomKairos], [NewRandomULID] and [NewRandomUUIDv7] give that up
// within a millisecond, and scale with cores. Random bits come from the runtime's
// ChaCha8, mixed with a key from crypto/rand, so copies of a process, forked or
// restored from a snapshot, share none after 80 ms. [WithCryptoRand] has no such window.
//
// [ID], [Kairos], [ULID] and [UUID] have the same methods for text, binary,
// JSON, SQL and package fmt, and one strict parser each.
//
// # Clocks
//
// An ID's time follows the wall clock. When that steps back, IDs keep rising
// with no error and no stall: their time runs slow, giving back at least 100 ms
// of its lead each second, until the clock has caught up. A forward step, or a
// resume from suspend, is followed within 100 ms.
//
// # Assembly
//
// On amd64 and arm64 the CPU's counter stands in for the clock, for as long as a
// background timer finds it sound. The purego or noasm build tag selects the
// portable code, as does -race. [ActivePaths] reports the choice.
package atomicgen
