//go:build unix

package cluster

import "syscall"

const canPause = true

// pause stops a process where it stands, or lets it go on. If it is gone, the next look at it says so.
func (p *process) pause(stop bool) {
	if stop {
		_ = p.cmd.Process.Signal(syscall.SIGSTOP)
	} else {
		_ = p.cmd.Process.Signal(syscall.SIGCONT)
	}
}
