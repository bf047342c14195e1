package live

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// The limits of a system.
const (
	MaxProcesses = 1000
	// MaxMessage is the most bytes in one message, once it is encoded.
	MaxMessage = 16 << 20
	// MinKey is the fewest bytes in a key.
	MinKey = 16
)

// Config describes one process of a system. Self and Hosts are enough.
type Config struct {
	Self upon.ID
	// Hosts has the address of each process, as "host:port". A node binds to its own, and to no other.
	Hosts []string
	// Key is a secret that all processes share, such as [crypto/rand.Text] gives. It is needed unless every host is loopback.
	Key []byte
	// Name, if set, is what the system runs. Nodes and directories of another name are not of it.
	Name string
	// Transport carries the packets: [UDP] unless it is set.
	Transport Opener
	// FairLoss gives the stack the bare network, where it would get perfect FIFO links.
	FairLoss bool
	// Dir is where the process has its stable storage. It is made if need be. Without it, to store is a
	// breach, unless Crashes is ForEver.
	Dir string
	// Crashes says whether a process may come back.
	Crashes Crashes
	// Delay is the bound on delays, for an algorithm that needs one. It must cover the pauses of
	// a busy machine too, and be the same at every process. A process that overruns it is stopped.
	Delay time.Duration
	// Patience is how long requests wait for a silent peer that is far behind, before that is
	// declared dead and its messages are dropped. Drain waits as long. It is ten seconds unless it is set.
	Patience time.Duration
	// Past vouches for whether this process has run before, which a replicated log otherwise asks all its peers.
	// Never leave [upon.NeverRan] set for a restart, which may be one without the disk.
	Past upon.Past
	// NoWait starts the process before it has met its peers.
	NoWait bool
	// Faults are injected from the start: see [Node.Inject].
	Faults Faults
	// Logger is [slog.Default] unless it is set.
	Logger *slog.Logger
	// Stepped, if set, is called at the end of each step, as a part of it.
	Stepped func(stack []*upon.Module)
}

// Crashes says what becomes of a process that starts a second time while its peers run on.
type Crashes uint8

// The choices. A crash-stop algorithm would take the messages of a second life for those of the first.
const (
	// ByStorage is Recover for a process that has a Dir, and ForEver for one that has not.
	ByStorage Crashes = iota
	// ForEver has its peers tell it to stop.
	ForEver
	// Recover lets it take part again.
	Recover
)

func (c *Config) validate() error {
	n := len(c.Hosts)
	switch {
	case n < 1 || n > MaxProcesses:
		return fmt.Errorf("a system has 1 to %d hosts, not %d", MaxProcesses, n)
	case c.Self < 0 || int(c.Self) >= n:
		return fmt.Errorf("there is no process %v among %d", c.Self, n)
	case c.Delay < 0 || c.Patience < 0 || c.Delay > 0 && c.Delay < time.Millisecond:
		return errors.New("a bound on delays is at least a millisecond, and patience is not below zero")
	case c.Key != nil && len(c.Key) < MinKey:
		return fmt.Errorf("the key has %s, and needs at least %d. Make one with \"upon key\"", text.Count(len(c.Key), "byte"), MinKey)
	}
	for i := 0; i < n && c.Key == nil; i++ {
		if !isLoopback(c.Hosts[i]) {
			return fmt.Errorf(`%s is not on this machine's loopback, so the processes need a shared key. Make one with "upon key"`, text.Quote(c.Hosts[i]))
		}
	}
	return c.Faults.Validate(n)
}

// isLoopback trusts no name but localhost, since any other may lead elsewhere by the time that it is used.
func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// ReadHosts reads lines of "id host port", with ids from 1 in any order. A # begins a comment.
func ReadHosts(file string, r io.Reader) ([]string, error) {
	whole, err := readText(file, r)
	if err != nil {
		return nil, err
	}
	var hosts []string
	lines, socket := map[string]int{}, strings.NewReplacer("localhost:", "127.0.0.1:").Replace
	for i, line := range strings.Split(whole, "\n") {
		number := i + 1
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		id, address, err := hostLine(strings.Fields(line))
		hosts = append(hosts, make([]string, max(0, id-len(hosts)))...)
		switch {
		case err != nil:
		case hosts[id-1] != "":
			err = fmt.Errorf("id %d is on line %d already", id, lines[socket(hosts[id-1])])
		case lines[socket(address)] != 0:
			err = fmt.Errorf("line %d has the same host and port. Give each process its own", lines[socket(address)])
		default:
			hosts[id-1], lines[socket(address)] = address, number
			continue
		}
		return nil, fmt.Errorf("%s:%d: %w", text.Safe(file), number, err)
	}
	for i, address := range append(hosts, "") {
		if address == "" && (i < len(hosts) || i == 0) {
			return nil, fmt.Errorf(`%s: no line has the id %d. Ids count from 1, as in "1 localhost 11001"`, text.Safe(file), i+1)
		}
	}
	return hosts, nil
}

// ReadKey reads a key that is kept as text, without the space around it.
func ReadKey(file string, r io.Reader) ([]byte, error) {
	whole, err := readText(file, r)
	return append([]byte{}, strings.TrimSpace(whole)...), err
}

func readText(file string, r io.Reader) (string, error) {
	const most = 1 << 20
	raw, err := io.ReadAll(io.LimitReader(text.Decoded(r), most+1))
	if err == nil && len(raw) > most {
		err = fmt.Errorf("%s has over 1 MiB. Check that it is the right file", text.Safe(file))
	}
	return text.UnixLines(string(raw)), err
}

func hostLine(words []string) (id int, address string, err error) {
	if len(words) != 3 {
		return 0, "", fmt.Errorf(`this line has %s. Write an id, a host and a port, as in "1 localhost 11001"`, text.Count(len(words), "word"))
	}
	host := strings.ToLower(strings.Trim(words[1], "[]"))
	port, portErr := strconv.ParseUint(words[2], 10, 16)
	switch id, err = strconv.Atoi(words[0]); {
	case err != nil || id < 1 || id > MaxProcesses:
		return 0, "", fmt.Errorf("the id is %s. Ids run from 1 to %d", text.Quote(words[0]), MaxProcesses)
	case portErr != nil || port == 0:
		return 0, "", fmt.Errorf("the port is %s. Ports run from 1 to 65535", text.Quote(words[2]))
	case host == "" || text.Safe(host) != host || net.ParseIP(host).IsUnspecified():
		return 0, "", fmt.Errorf("%s is no host. Give the name or the address by which the others reach it", text.Quote(words[1]))
	}
	return id, net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

// Loopback gives n addresses on this machine that were free a moment ago, for UDP and for TCP.
func Loopback(n int) (hosts []string, err error) {
	const tries = 100
	var held []io.Closer
	defer func() {
		for _, socket := range held {
			err = errors.Join(err, socket.Close())
		}
	}()
	for taken := 0; len(hosts) < n; {
		stream, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		held = append(held, stream)
		datagrams, err := net.ListenPacket("udp", stream.Addr().String())
		if err == nil {
			held, hosts = append(held, datagrams), append(hosts, stream.Addr().String())
		} else if taken++; taken == tries {
			return nil, err
		}
	}
	return hosts, nil
}
