package atomicgen

// The preset layouts. Each comment gives the name that [ParseLayout] takes and
// the fields from high bits to low. Ticks are 1 ms unless stated.
var (
	// Snowflake is "snowflake": time 41, worker 10, sequence 12, from 2023.
	Snowflake = Layout{epoch: 1672531200000e3, tick: 1e3, timeBits: 41, workerBits: 10, seqBits: 12}
	// Turtle is "turtle": time 42, worker (the service) 14, sequence 8, from 2023.
	Turtle = Layout{epoch: 1672531200000e3, tick: 1e3, timeBits: 42, workerBits: 14, seqBits: 8}
	// Turtle574 is "turtle-574": Turtle with the other epoch that its
	// description gives, 574 ms later.
	Turtle574 = Layout{epoch: 1672531200574e3, tick: 1e3, timeBits: 42, workerBits: 14, seqBits: 8}
	// Twitter is "twitter", also the default of bwmarrin/snowflake: time 41,
	// datacenter 5, worker 5, sequence 12.
	Twitter = Layout{epoch: 1288834974657e3, tick: 1e3, timeBits: 41, workerBits: 10, datacenterBits: 5, seqBits: 12}
	// Discord is "discord": time 42, worker 10, sequence 12, from 2015.
	Discord = Layout{epoch: 1420070400000e3, tick: 1e3, timeBits: 42, workerBits: 10, seqBits: 12}
	// Instagram is "instagram": time 41, worker 13, sequence 10.
	Instagram = Layout{epoch: 1314220021721e3, tick: 1e3, timeBits: 41, workerBits: 13, seqBits: 10}
	// Mastodon is "mastodon": time 48, sequence 16, from 1970. Its only worker is 0.
	Mastodon = Layout{tick: 1e3, timeBits: 48, seqBits: 16}
	// Sonyflake is "sonyflake": time 39, sequence 8, worker 16, in 10 ms ticks.
	Sonyflake = Layout{epoch: 1409529600000e3, tick: 10e3, timeBits: 39, workerBits: 16, seqBits: 8, seqFirst: true}
	// Sonyflake2 is "sonyflake2": Sonyflake from 2025.
	Sonyflake2 = Layout{epoch: 1735689600000e3, tick: 10e3, timeBits: 39, workerBits: 16, seqBits: 8, seqFirst: true}
	// TSID is "tsid": time 42, worker 10, sequence 12, from 2020.
	TSID = Layout{epoch: 1577836800000e3, tick: 1e3, timeBits: 42, workerBits: 10, seqBits: 12}
	// JS53 is "js53": time 41, worker 5, sequence 7, from 2023. Its IDs are
	// exact as JavaScript numbers.
	JS53 = Layout{epoch: 1672531200000e3, tick: 1e3, timeBits: 41, workerBits: 5, seqBits: 7}
)

// presets holds copies, so assigning to an exported variable cannot change
// what a name means.
var presets = []struct {
	name   string
	layout Layout
}{
	{"snowflake", Snowflake}, {"turtle", Turtle}, {"turtle-574", Turtle574},
	{"twitter", Twitter}, {"discord", Discord}, {"instagram", Instagram},
	{"mastodon", Mastodon}, {"sonyflake", Sonyflake}, {"sonyflake2", Sonyflake2},
	{"tsid", TSID}, {"js53", JS53},
}

// Presets returns every preset layout. The String of each is its name.
func Presets() []Layout {
	all := make([]Layout, len(presets))
	for i, p := range presets {
		all[i] = p.layout
	}
	return all
}
