// Package livetest checks a [live.Transport] of one's own.
//
//	hosts, err := live.Loopback(3)
//	...
//	if err := livetest.TestTransport(mine.Open, hosts); err != nil {
//		t.Fatal(err)
//	}
package livetest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

// patience is how long anything may take. A packet is sent again and again meanwhile, so a transport may lose many.
const patience = 10 * time.Second

// TestTransport opens a transport for each of two or more hosts, all in this process, and gives the first rule that it breaks.
func TestTransport(open live.Opener, hosts []string) error {
	if len(hosts) < 2 {
		return fmt.Errorf("the test needs at least 2 hosts, not %d", len(hosts))
	}
	for _, rule := range []struct {
		says string
		try  func(*system) error
	}{
		{"Close returns, and ends a Receive that is waiting", (*system).closeAll},
		{"MaxPacket is at least live.MinPacket, and the same at every process", (*system).agrees},
		{"a packet that is sent often enough reaches its receiver, whole, although Send's slice is used again", (*system).carries},
		{"Send does not wait for a receiver that is slow or gone", (*system).neverWaits},
		{"a process that is closed and opened again is reached again", (*system).restarts},
		{"nodes run on it", (*system).runsNodes},
	} {
		s := &system{opener: open, hosts: hosts, ends: make([]*end, len(hosts)), sent: map[string]upon.ID{}}
		var err error
		for id := upon.ID(0); int(id) < len(hosts) && err == nil; id++ {
			err = s.open(id)
		}
		if err == nil {
			err = rule.try(s)
		}
		if err = errors.Join(err, s.closeAll()); err != nil {
			return fmt.Errorf("while checking that %s: %w", rule.says, err)
		}
	}
	return nil
}

type system struct {
	opener live.Opener
	hosts  []string
	ends   []*end
	sent   map[string]upon.ID // each packet's receiver
}

// end is a transport with a goroutine that receives, for as long as somebody takes what it gets.
type end struct {
	live.Transport
	packets chan []byte
	stop    chan struct{}
	done    chan struct{}
}

func (s *system) open(id upon.ID) error {
	t, err := s.opener(id, s.hosts)
	if err != nil {
		return fmt.Errorf("%v cannot be opened, though any that had its address is closed: %w", id, err)
	}
	e := &end{t, make(chan []byte), make(chan struct{}), make(chan struct{})}
	s.ends[id] = e
	go func() {
		for buffer := make([]byte, max(t.MaxPacket(), 0)+1); ; {
			size, err := t.Receive(buffer)
			if errors.Is(err, net.ErrClosed) {
				close(e.done)
				return
			} else if err != nil {
				select {
				case <-e.stop:
					return
				case <-time.After(time.Millisecond):
					continue
				}
			}
			select {
			case e.packets <- bytes.Clone(buffer[:size]):
			case <-e.stop:
			}
		}
	}()
	return nil
}

func (s *system) close(id upon.ID) error {
	e := s.ends[id]
	if s.ends[id] = nil; e == nil {
		return nil
	}
	close(e.stop)
	if err := within("Close of "+id.String(), e.Close); err != nil {
		return err
	}
	select {
	case <-e.done:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("%v is closed, and its Receive does not give net.ErrClosed", id)
	}
}

func (s *system) closeAll() error {
	errs := make([]error, len(s.ends))
	var all sync.WaitGroup
	for id := range s.ends {
		all.Go(func() { errs[id] = s.close(upon.ID(id)) })
	}
	all.Wait()
	return cmp.Or(errs...)
}

func within(what string, do func() error) error {
	result := make(chan error, 1)
	go func() { result <- do() }()
	select {
	case err := <-result:
		return err
	case <-time.After(patience):
		return fmt.Errorf("%s has not returned after %v", what, patience)
	}
}

func (s *system) agrees() error {
	for id, e := range s.ends {
		if most := e.MaxPacket(); most < live.MinPacket || most != s.ends[0].MaxPacket() {
			return fmt.Errorf("%v has %d, and P1 has %d", upon.ID(id), most, s.ends[0].MaxPacket())
		}
	}
	return nil
}

// pass sends a new packet until it arrives.
func (s *system) pass(from, to upon.ID, size int) error {
	packet := make([]byte, size)
	_, _ = rand.Read(packet) // it never fails
	s.sent[string(packet)] = to
	again, timeout := time.NewTicker(5*time.Millisecond), time.After(patience)
	defer again.Stop()
	for {
		select {
		case <-again.C:
			lent, sender := bytes.Clone(packet), s.ends[from]
			if err := within("Send", func() error { _ = sender.Send(to, lent); return nil }); err != nil { // an error is a loss
				return err
			}
			clear(lent)
		case got := <-s.ends[to].packets:
			if receiver, ok := s.sent[string(got)]; !ok || receiver != to {
				return fmt.Errorf("%v got %d bytes that nobody had sent it", to, len(got))
			} else if bytes.Equal(got, packet) {
				return nil
			}
		case <-timeout:
			return fmt.Errorf("%d bytes from %v have not reached %v after %v", size, from, to, patience)
		}
	}
}

func (s *system) carries() (err error) {
	for from := range upon.ID(len(s.ends)) {
		for to := range upon.ID(len(s.ends)) {
			for _, size := range []int{16, live.MinPacket - 1, s.ends[0].MaxPacket()} {
				if from != to && err == nil {
					err = s.pass(from, to, size)
				}
			}
		}
	}
	return err
}

func (s *system) neverWaits() error {
	const bytesInAll = 32 << 20
	sender := s.ends[0]
	flood := func() error {
		packet := make([]byte, sender.MaxPacket())
		for range bytesInAll / len(packet) {
			_ = sender.Send(1, packet) // an error is a loss
		}
		return nil
	}
	if err := within("Send to a process that takes nothing", flood); err != nil {
		return err
	}
	if err := s.close(1); err != nil {
		return err
	}
	return within("Send to a process that is closed", flood)
}

func (s *system) restarts() error {
	for _, step := range []func() error{
		func() error { return s.pass(0, 1, live.MinPacket) }, func() error { return s.pass(1, 0, live.MinPacket) },
		func() error { return s.close(1) }, func() error { return s.open(1) },
		func() error { return s.pass(0, 1, live.MinPacket) }, func() error { return s.pass(1, 0, live.MinPacket) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// runsNodes has each node send its successor some messages, of which one needs several packets.
func (s *system) runsNodes() error {
	const count = 200
	long, key := make([]byte, 3*s.ends[0].MaxPacket()), []byte(rand.Text())
	if err := s.closeAll(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	errs, nodes := make([]error, len(s.hosts)), make([]*live.Node[upon.Network], len(s.hosts))
	var all sync.WaitGroup
	for id := range upon.ID(len(s.hosts)) {
		all.Go(func() {
			config := live.Config{Self: id, Hosts: s.hosts, Key: key, Transport: s.opener, Logger: slog.New(slog.DiscardHandler)}
			if nodes[id], errs[id] = live.Start(ctx, config, func(_ *upon.Process, net upon.Network) upon.Network {
				upon.Deliver(net, func(upon.ID, []byte) {})
				return net
			}); errs[id] != nil {
				return
			}
			errs[id] = errors.Join(nodes[id].Do(func(net upon.Network) {
				for i := range count {
					net.Send((id+1)%upon.ID(len(s.hosts)), long[:max(i, len(long)*(1-i))])
				}
			}), nodes[id].Drain(ctx))
		})
	}
	all.Wait()
	for _, node := range nodes {
		if node != nil {
			errs = append(errs, node.Close())
		}
	}
	return errors.Join(errs...)
}
