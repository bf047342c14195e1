//go:build !amd64 && !arm64

package fingerprint

import "iter"

func loads([]byte, uintptr) iter.Seq[load] { return func(func(load) bool) {} }

func calls([]byte, uintptr) iter.Seq2[uintptr, uintptr] { return func(func(from, to uintptr) bool) {} }
