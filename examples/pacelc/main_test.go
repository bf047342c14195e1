package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGetsAreStaleJustWhereQuorumsNeedNotMeet(t *testing.T) {
	const pairs = 600
	rows, err := table(usualCopies, pairs)
	require.NoError(t, err)
	require.Len(t, rows, 1+4+9+1)
	for i, row := range rows[:len(rows)-1] {
		var n, r, w int
		_, err := fmt.Sscanf(row.name, "N=%d R=%d W=%d", &n, &r, &w)
		require.NoError(t, err)
		require.Len(t, row.gets, pairs)
		assert.Equal(t, r+w <= n, row.stale > 0, row.name)
		if w > 1 {
			assert.Greater(t, ms(row.puts, 50), ms(rows[i-1].puts, 50), row.name)
		}
		assert.Contains(t, chart(rows), ">"+row.name+"<")
	}
	assert.Zero(t, rows[len(rows)-1].stale)
}
