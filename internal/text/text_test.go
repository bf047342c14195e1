package text_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/upon/upon/internal/text"
)

func TestALineIsReadAsSoonAsItIsTyped(t *testing.T) {
	keyboard, typist := io.Pipe()
	lines := bufio.NewScanner(text.Decoded(keyboard))
	for typed, want := range map[string]string{"1\n": "1", "cafe\u0301\n": "café", "\n": ""} {
		go fmt.Fprint(typist, typed) //nolint:errcheck // the line would be missing
		watchdog := time.AfterFunc(10*time.Second, func() { typist.CloseWithError(errors.New("the line was held back")) })
		assert.True(t, lines.Scan())
		assert.True(t, watchdog.Stop())
		assert.Equal(t, want, lines.Text())
	}
}
