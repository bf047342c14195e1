// Command chat is a group chat. With no flags it simulates one in which an answer overtakes its
// question, until causal order is put under it. With flags, the same stack is one real member:
//
//	go run ./examples/chat -id 1 -hosts examples/chat/hosts
//	go run ./examples/chat -id 2 -hosts examples/chat/hosts
//	go run ./examples/chat -id 3 -hosts examples/chat/hosts -loss 0.3
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/live"
	"github.com/upon/upon/order"
)

func reliable(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
}

func causal(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return order.NewCausal(p, reliable(p, net))
}

func main() {
	id := flag.Int("id", 0, "this member's id in the hosts file")
	hosts := flag.String("hosts", "", `file with a line "id host port" for each member`)
	key := flag.String("key", "", "file with the shared key, unless all hosts are loopback")
	loss := flag.Float64("loss", 0, "chance that a packet is lost")
	log.SetFlags(0)
	if flag.Parse(); flag.NFlag() == 0 {
		lesson()
		return
	} else if *id < 1 || *hosts == "" {
		log.Fatal("A real member needs -id, from 1, and -hosts.")
	}
	config := live.Config{Self: upon.ID(*id - 1), Hosts: read(*hosts, live.ReadHosts), Name: "chat", Faults: live.Faults{Loss: *loss}}
	if *key != "" {
		config.Key = read(*key, live.ReadKey)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := join(ctx, config, os.Stdin, os.Stdout)
	stop()
	must(err)
}

func read[T any](name string, decode func(string, io.Reader) (T, error)) T {
	file, err := os.Open(name)
	must(err)
	defer file.Close()
	decoded, err := decode(name, file)
	must(err)
	return decoded
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
