package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
)

// process is the latest life of a member.
type process struct {
	id          upon.ID
	up, started bool
	blank       bool // its directory was emptied first
	pauses      int
	cmd         *exec.Cmd
	input       chan string
	complaints  *bytes.Buffer // to be read once it has exited
	exited      chan struct{}
	unmade      []spec.Call // that it was given
	status      status
	end         *end
}

func (c *cluster) start(p *process) {
	again := p.cmd != nil
	*p = process{id: p.id, blank: p.blank, complaints: &bytes.Buffer{}, exited: make(chan struct{}), input: make(chan string, 4*MaxRequests)}
	p.cmd = exec.Command(c.Command[0], slices.Concat(c.Command[1:],
		[]string{"--id", strconv.Itoa(p.id.Rank()), "--hosts", c.path("hosts"), "--dir", c.path(p.id.String()), "--record", c.path("record")})...)
	if again {
		p.cmd.Args = append(p.cmd.Args, "--no-wait")
	} else {
		p.cmd.Args = append(p.cmd.Args, "--first-start")
	}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), KeyVariable+"="+c.key), p.complaints
	input, err := p.cmd.StdinPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if p.up, c.err = err == nil, cmp.Or(c.err, err); !p.up {
		close(p.exited)
		return
	}
	go feed(input, p.input, p.exited)
	go func(cmd *exec.Cmd, exited chan struct{}) {
		_ = cmd.Wait() // its record says why
		close(exited)
	}(p.cmd, p.exited)
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	if !p.hasExited() {
		_ = p.cmd.Process.Kill() // which fails only if it is gone
	}
	<-p.exited
}

// feed is a goroutine, since a process that is paused takes nothing from its pipe.
func feed(pipe io.Writer, lines <-chan string, exited <-chan struct{}) {
	for {
		select {
		case line := <-lines:
			_, _ = fmt.Fprintln(pipe, line) // if the process is gone, the next look at it says so
		case <-exited:
			return
		}
	}
}

func (p *process) tell(line string) {
	select {
	case p.input <- line:
	case <-p.exited:
	}
}

func (p *process) order(o order) {
	line, _ := json.Marshal(o) // an order always can be
	p.tell(orderMark + string(line))
}

func (c *cluster) request(call spec.Call) {
	if p := c.members[call.At]; p.up {
		if p.tell(c.script.Write(scenario.Line{Op: scenario.Request, At: call.At, Call: call})); call.When == nil {
			p.unmade = append(p.unmade, call)
		}
		c.outcome.Requests++
	}
}

// tail reads a file of records as it grows.
type tail struct {
	file *os.File
	rest []byte // the start of a line
}

func (t *tail) create(name string) (err error) {
	t.file, err = os.OpenFile(name, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return err
}

// read skips a line that a kill has cut short. The messages of that step never left.
func (t *tail) read() (all []record, err error) {
	more, err := io.ReadAll(t.file)
	whole := append(t.rest, more...) //nolint:gocritic // the rest is taken from it below
	end := bytes.LastIndexByte(whole, '\n') + 1
	for line := range bytes.Lines(whole[:end]) {
		var r record
		if len(line) > 1 && json.Unmarshal(line, &r) == nil {
			all = append(all, r)
		}
	}
	t.rest = bytes.Clone(whole[end:])
	return all, err
}

func (t *tail) close() error {
	if t.file == nil {
		return nil
	}
	return t.file.Close()
}
