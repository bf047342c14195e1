package disk

import (
	"os"
	"syscall"
)

// syncData leaves out the time of the file, whose sync would cost a second write.
func syncData(f *os.File) error {
	for {
		if err := syscall.Fdatasync(int(f.Fd())); err != syscall.EINTR {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}
