//go:build !unix && !windows

package native

import "errors"

func install([]byte) (start uintptr, release func(), err error) { return 0, nil, errors.ErrUnsupported }
