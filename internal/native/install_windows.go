package native

import "golang.org/x/sys/windows"

// install copies code to executable memory, which is never writable at the same time.
func install(text []byte) (start uintptr, release func(), err error) {
	size := uintptr(len(text))
	start, err = windows.VirtualAlloc(0, size, windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return 0, nil, err
	}
	pages := start
	release = func() { _ = windows.VirtualFree(pages, 0, windows.MEM_RELEASE) }
	if err = windows.WriteProcessMemory(windows.CurrentProcess(), start, &text[0], size, nil); err == nil {
		err = windows.VirtualProtect(start, size, windows.PAGE_EXECUTE_READ, new(uint32))
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	return start, release, nil
}
