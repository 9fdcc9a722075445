package main

import (
	"fmt"
	"math"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// availableMemory returns the most bytes that this process may take: the least
// that the machine, its control group and its resource limits allow.
func availableMemory() uint64 {
	available := uint64(math.MaxInt)
	var machine unix.Sysinfo_t
	if unix.Sysinfo(&machine) == nil {
		available = min(available, uint64(machine.Totalram)*uint64(machine.Unit)) //nolint:unconvert // 32 bits on some systems
	}

	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, group, _ := strings.Cut(string(groups), "0::")
	for _, file := range []string{path.Join(strings.TrimSpace(group), "memory.max"), "memory.max", "memory/memory.limit_in_bytes"} {
		if limit, ok := firstNumber("/sys/fs/cgroup/" + file); ok {
			available = min(available, limit)
		}
	}

	// The runtime has already reserved much address space, which ulimit -v counts.
	pages, _ := firstNumber("/proc/self/statm")
	for resource, used := range map[int]uint64{unix.RLIMIT_AS: pages * uint64(os.Getpagesize()), unix.RLIMIT_DATA: 0} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil {
			const runtimeNeeds = 64 << 20 // the heap grows in steps of this size
			available = min(available, limit.Cur-min(used+runtimeNeeds, limit.Cur))
		}
	}
	return available
}

func firstNumber(file string) (n uint64, ok bool) {
	text, _ := os.ReadFile(file)
	_, err := fmt.Sscan(string(text), &n)
	return n, err == nil
}
