// Package atomicgen makes unique, time-ordered IDs: 64-bit IDs such as Snowflakes,
// and 128-bit UUIDs, ULIDs and Kairos IDs. Making an ID takes no lock and
// allocates nothing.
//
// Everything in the package is safe for concurrent use. IDs are not secrets. They
// reveal when they were made, and 64-bit IDs are easy to guess.
//
// The four ID types are [ID], [Kairos], [ULID] and [UUID]. They have the same methods
// for text, binary, JSON, SQL and package fmt, and their parsers are strict.
//
// # 128-bit IDs
//
// [NewUUIDv7], [NewULID], [NewKairos] and [NewUUIDv4] need no set-up:
//
//	id := atomicgen.NewUUIDv7()
//
// Their random bits make it very unlikely that two processes make the same ID. Within
// one process, each of the first three returns a higher ID on every call.
// [NewRandomUUIDv7], [NewRandomULID] and [NewRandomKairos] give up that order within
// a millisecond, and in return they scale with the number of cores. [FillUUIDv7] and
// the other Fill functions make many IDs in one call.
//
// # 64-bit IDs
//
// An [ID] holds a time, a worker ID and a sequence number. The time is counted in
// ticks, usually of one millisecond. The worker ID tells one generator's IDs from
// another's, and the sequence number tells apart the IDs of one tick. A [Layout], such
// as [Snowflake] or [Turtle], says how many bits each field has.
//
// [New] returns a [Generator] for one worker ID, and each ID that it issues is higher
// than the last. IDs are unique across processes as long as no two use a worker ID at
// once, and none restarts with its clock behind its last ID. Package worker guarantees
// both, by leasing worker IDs from a store that the processes share.
//
// # Clocks
//
// The time in an ID follows the wall clock. If that clock steps back, IDs keep rising,
// with no error and no stall. The generator's time is then ahead of the clock, so it
// runs slow until the clock has caught up, by at least 100 ms in each second. Ticks
// shorter than 100 µs run slower still, down to half speed for a tick of 1 µs. If the
// clock steps forward, or the machine resumes from suspend, IDs follow within 100 ms.
//
// On Windows the system's clock may move only every 15.6 ms, and times can be off by
// that much. On a simulation of such a clock, one Snowflake generator issued 262,000
// IDs a second at first. It issued 2.3 million a second once it had measured the rate
// of the CPU's counter, which took 8 s.
//
// # Waiting for a tick
//
// A tick holds a limited number of IDs. Callers that find it full wait for a later
// one, and are served in the order in which they came. Each new tick keeps one ID for
// each waiting caller, up to a sixteenth of the tick. So 1,000 callers of
// [Generator.Next] on Turtle are served within 63 ticks, however busy other callers
// are. When its turn comes, a call of [Generator.Fill] takes the rest of the tick.
//
// On Linux the first caller in line sleeps in nanosleep, which is accurate to about
// 50 µs. At most eight callers in a process do so at once. Any others, and callers on
// other systems, use [time.Sleep], which wakes up to a millisecond late and allocates
// once for each goroutine.
//
// # Random bits
//
// [NewUUIDv4], and a [Source] with [WithCryptoRand], take every random bit from
// crypto/rand. All other random bits come from the runtime's ChaCha8 generator, mixed
// with the CPU's counter and with a key that is drawn from the system every 40 ms.
//
// The key matters when a process is forked, or restored twice from one snapshot,
// because ChaCha8 gives the same numbers in both copies. The copies share no random
// bits once each has drawn a new key or the last key has expired, which takes at most
// 80 ms of running. Until then, two IDs are equal if both calls read the same value
// of the counter in the same millisecond. The odds of that are about the counter's
// resolution (1 to 40 ns) divided by the jitter between the copies: 1 in 10,000 for
// 10 ns and 100 µs.
//
// A batch of 16 IDs or more has no such risk, because it draws a key of its own. It
// takes its other bits from one AES stream that the whole process shares. A smaller
// batch is made as single IDs are, and has the same risk as they do.
//
// # The CPU's counter
//
// On amd64 and arm64, most calls do not ask the system for the time. A background
// timer does so every 40 ms, and a call counts on from there with the CPU's counter.
// The first ID starts the timer, which stops within 20 s of the last. Neither importing
// the package nor calling [Generator.Stats] runs it.
//
// A call still asks the system when it is within about a microsecond (at most 20 µs)
// of a tick's edge, before it fails or waits, and when the timer has stopped or is more
// than 40 ms late.
//
// The timer turns off a counter that strays more than 0.2% from the monotonic clock,
// until the counter has been sound for a second. No fault of the counter causes a
// duplicate, an ID out of order or a [ClockError], and times are right again within
// 100 ms. Until then, the effect depends on the fault:
//
//   - If the counter is reset, or jumps by more than 80 ms, there is no effect.
//   - If it jumps by less, or differs between cores, times are off by that much. The
//     timer notices that cores differ when it moves to another core.
//   - If its rate changes, or a time daemon starts or ends a hard slew, times are off
//     by the same fraction of 40 ms.
//   - If it stops, times stand still for up to 40 ms, or until the tick is full.
//
// If a fault has put a generator's time ahead, that time stands still until the wall
// clock reaches it, and callers wait if the tick fills. If the counter goes back, a
// generator that has been idle since can issue more IDs in its last tick. That happens
// only to calls in the 80 ms before the counter reaches the end of that tick again.
//
// # Assembly
//
// The package has assembly for amd64 and arm64. The build tags purego and noasm select
// portable Go in its place, and so does -race. Such a build does not use the CPU's
// counter. [ActivePaths] reports which code and which clock are in use.
package atomicgen
