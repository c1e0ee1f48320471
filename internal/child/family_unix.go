//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

// startFamily starts cmd in a process group, and returns what kills the group.
//
// The group's leader is a shell that waits on a pipe from this process, and
// then kills the group. So that happens even if this process is killed outright.
func startFamily(cmd *exec.Cmd) (kill func(), err error) {
	leader := shell("trap '' HUP INT TERM; read line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	kill = func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL) // until the Wait, that number is not reused
		_ = leader.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
