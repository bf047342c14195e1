package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/live"
)

// join broadcasts each line that is typed, and shows each that is delivered, until the context ends.
func join(ctx context.Context, config live.Config, keyboard io.Reader, screen io.Writer) error {
	node, err := live.Start(ctx, config, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		room := causal(p, net)
		upon.Deliver(room, func(from upon.ID, line string) {
			live.Emit(p, func() { _, _ = fmt.Fprintf(screen, "%v: %q\n", from, line) }) // quoted, so that no line can steer the terminal
		})
		return room
	})
	if err != nil {
		return err
	}
	slog.Info("everybody is here: type a line")
	go func() {
		lines := bufio.NewScanner(keyboard)
		for lines.Scan() {
			if node.Do(func(room broadcast.Broadcaster) { room.Broadcast(lines.Text()) }) != nil {
				return // Close says why
			}
		}
		if lines.Err() != nil {
			slog.Error("no more lines are read", "error", lines.Err())
		}
	}()
	<-node.Done()
	return node.Close()
}
