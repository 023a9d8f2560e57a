package worker

import (
	"fmt"
	"os"
	"runtime"
	"time"
)

// residentMargin is for what a worker holds that is not its job's.
const residentMargin = 32 << 20

// limitResident kills a worker that grows past a job's memory, until done is
// closed. Its own watchdog sees that a little later when the collector waits for one long copy.
// Only Linux shows another process's memory this cheaply.
func (p *process) limitResident(memory int64, done <-chan struct{}) {
	if runtime.GOOS != "linux" {
		return
	}
	ticker := time.NewTicker(2 * watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		// A worker that has ended reads as empty.
		var size, resident, shared int64
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.cmd.Process.Pid))
		_, _ = fmt.Sscan(string(status), &size, &resident, &shared)
		if (resident-shared)*int64(os.Getpagesize()) > memory+residentMargin {
			p.overgrown.Store(true)
			p.kill()
			return
		}
	}
}
