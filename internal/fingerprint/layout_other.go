//go:build !amd64 && !arm64

package fingerprint

import "iter"

func loads([]byte, uintptr) iter.Seq[load] { return func(func(load) bool) {} }
