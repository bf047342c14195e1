package main

import (
	"fmt"
	"strings"
)

// chart has a line for each row: bars for the median put and get, end to end, and one for the stale gets.
func chart(rows []row) string {
	const width, top, pitch, latencyAt, latencyWidth, staleAt, staleWidth = 760, 64, 22, 120, 330, 530, 160
	longest, stalest := 0.0, 1.0
	for _, r := range rows {
		longest, stalest = max(longest, ms(r.puts, 50)+ms(r.gets, 50)), max(stalest, r.stalePercent())
	}
	var b strings.Builder
	label := func(x float64, y int, fill, format string, args ...any) {
		fmt.Fprintf(&b, "<text x=\"%.1f\" y=\"%d\" fill=\"%s\">%s</text>\n", x, y+13, fill, fmt.Sprintf(format, args...))
	}
	bar := func(x float64, y int, length float64, fill string) {
		fmt.Fprintf(&b, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"17\" fill=\"%s\"/>\n", x, y, length, fill)
	}
	const ink, dark, light, red = "#1a1a1a", "#27496d", "#a9c7e4", "#b3402f"
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`+"\n", width, top+pitch*len(rows)+10)
	b.WriteString("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n")
	label(10, 8, ink, "A put and then a get, with no partition. Simulated: each message takes up to %v.", slowest)
	label(latencyAt, 38, ink, "Median latency in ms: the put (dark), the get (light)")
	label(staleAt, 38, ink, "Gets that miss the put")
	for i, r := range rows {
		y, scale := top+pitch*i, latencyWidth/max(longest, 1)
		put, get, stale := ms(r.puts, 50), ms(r.gets, 50), r.stalePercent()*staleWidth/stalest
		label(10, y, ink, "%s", r.name)
		bar(latencyAt, y, put*scale, dark)
		bar(latencyAt+put*scale, y, get*scale, light)
		label(latencyAt+4, y, "#fff", "%.1f", put)
		label(latencyAt+put*scale+4, y, ink, "%.1f", get)
		bar(staleAt, y, stale, red)
		label(staleAt+stale+4, y, ink, "%.1f%%", r.stalePercent())
	}
	return b.String() + "</svg>\n"
}
