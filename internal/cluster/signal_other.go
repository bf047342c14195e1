//go:build !unix

package cluster

const canPause = false

func (*process) pause(bool) { panic("a plan with pauses is refused on this system") }
