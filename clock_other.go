//go:build !linux

package atomicgen

import "time"

// Other kernels do not say what they think of the CPU's counter, so the
// writer's check alone decides.
func kernelRejectsCounter() bool { return false }

func preciseSleep(d time.Duration) { time.Sleep(d) }
