package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

func Example() {
	lesson()
	// Output:
	// Over reliable broadcast, P3 reads:
	//   P2: Room 515.
	//   P1: Where is the lecture?
	// Over causal broadcast, P3 reads:
	//   P1: Where is the lecture?
	//   P2: Room 515.
}

func TestNoRealMemberReadsAnAnswerBeforeItsQuestion(t *testing.T) {
	const turns = 20
	hosts, err := live.Loopback(3)
	require.NoError(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var members, readers sync.WaitGroup
	for id := range upon.ID(3) {
		keyboard, typist := io.Pipe()
		eyes, screen := io.Pipe()
		members.Go(func() {
			assert.NoError(t, join(ctx, live.Config{Self: id, Hosts: hosts, Faults: live.Faults{Loss: 0.3}}, keyboard, screen))
			assert.NoError(t, errors.Join(screen.Close(), typist.Close()))
		})
		readers.Go(func() {
			lines := bufio.NewScanner(eyes)
			for turn := range turns { // P1 and P2 answer each other
				if turn%2 == int(id) {
					_, err := fmt.Fprintln(typist, turn)
					assert.NoError(t, err)
				}
				lines.Scan()
				assert.Equal(t, fmt.Sprintf(`P%d: "%d"`, 1+turn%2, turn), lines.Text())
			}
		})
	}
	readers.Wait()
	stop()
	members.Wait()
}
