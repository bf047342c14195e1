package live_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

func TestAHostsFileAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{
		"1 localhost 11001\n2 ::1 11002\n", "\ufeff2\t[::1]  11002\r\n\r\n 1 LocalHost 11001 # mine", "# two\r1 localhost 011001\r2 ::1 11002\r",
	} {
		hosts, err := live.ReadHosts("hosts", strings.NewReader(file))
		require.NoError(t, err)
		assert.Equal(t, []string{"localhost:11001", "[::1]:11002"}, hosts)
	}
}

func TestAWrongHostsFileIsToldTheLineAndTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                           "hosts: no line has the id 1",
		"1 localhost 1\n3 a 1":       "hosts: no line has the id 2",
		"\n0 localhost 1":            `hosts:2: the id is "0"`,
		"1 localhost:11001":          "hosts:1: this line has 2 words",
		"1 localhost 70000":          `hosts:1: the port is "70000"`,
		"1 a 1\n1 b 1":               "hosts:2: id 1 is on line 1 already",
		"1 a 1\n2 A 1":               "hosts:2: line 1 has the same host and port",
		"1 0.0.0.0 1":                `hosts:1: "0.0.0.0" is no host`,
		"1 \x1b[2J 1":                `hosts:1: "\x1b[2J" is no host`,
		"1001 a 1":                   "Ids run from 1 to 1000",
		strings.Repeat("#", 1<<20+1): "over 1 MiB",
	} {
		_, err := live.ReadHosts("hosts", strings.NewReader(file))
		assert.ErrorContains(t, err, want)
	}
}

// The transport is in memory, so nothing goes to these hosts.
func TestAConfigThatIsUnsafeOrSenselessIsRefused(t *testing.T) {
	for want, change := range map[string]func(*live.Config){
		`"192.0.2.1:1" is not on this machine's loopback`:   func(c *live.Config) { c.Hosts[1] = "192.0.2.1:1" },
		`"laptop.example:1" is not on this machine's`:       func(c *live.Config) { c.Hosts[1] = "laptop.example:1" },
		`":1" is not on this machine's loopback`:            func(c *live.Config) { c.Hosts[0] = ":1" },
		"the key has 6 bytes, and needs at least 16":        func(c *live.Config) { c.Key = []byte("secret") },
		"the key has 0 bytes":                               func(c *live.Config) { c.Key, _ = live.ReadKey("key", strings.NewReader("\r\n")) },
		"a system has 1 to 1000 hosts, not 0":               func(c *live.Config) { c.Hosts = nil },
		"a bound on delays is at least a millisecond":       func(c *live.Config) { c.Delay = 5 * time.Nanosecond },
		"loss is a chance from 0 to below 1":                func(c *live.Config) { c.Faults.Loss = 10 },
		"there is no process P3 among 2 to be cut off from": func(c *live.Config) { c.Faults.Cut = upon.GroupOf(2) },
	} {
		s := inMemory(t, 2, bare)
		change(&s.config)
		assert.ErrorContains(t, s.try(0), want)
	}
}
