//go:build unix

package native

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// install copies code to executable memory, which is never writable at the same time.
func install(text []byte) (start uintptr, release func(), err error) {
	pages, err := unix.Mmap(-1, 0, len(text), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = unix.Munmap(pages) }
	copy(pages, text)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		release()
		return 0, nil, err
	}
	return uintptr(unsafe.Pointer(&pages[0])), release, nil
}
