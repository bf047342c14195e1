package live_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/live"
)

// Three nodes on loopback, which lose a tenth of their packets. On three machines each would start just one.
func Example() {
	hosts, err := live.Loopback(3)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	heard := make(chan string, len(hosts))
	var nodes sync.WaitGroup
	for id := range upon.ID(len(hosts)) {
		nodes.Go(func() {
			config := live.Config{Self: id, Hosts: hosts, Faults: live.Faults{Loss: 0.1}}
			node, err := live.Start(ctx, config, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
				urb := broadcast.NewMajorityAck(p, broadcast.NewBestEffort(p, net))
				upon.Deliver(urb, func(from upon.ID, line string) {
					live.Emit(p, func() { heard <- fmt.Sprint(p.Self(), " delivers ", line, " from ", from) })
				})
				return urb
			})
			if err == nil && id == 0 {
				err = node.Do(func(urb broadcast.Broadcaster) { urb.Broadcast("hello") })
			}
			if err != nil {
				log.Fatal(err)
			}
			<-node.Done()
		})
	}
	for range hosts {
		fmt.Println(<-heard)
	}
	stop()
	nodes.Wait()
	// Unordered output:
	// P1 delivers hello from P1
	// P2 delivers hello from P1
	// P3 delivers hello from P1
}
