package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// bars returns each of the chart's rows against its fastest peer.
func bars(results samples) (all []ratio) {
	for _, row := range rows {
		measured := row.ratios(results)
		if row.shown == inChart && len(measured) > 0 {
			all = append(all, slices.MinFunc(measured, func(a, b ratio) int { return cmp.Compare(a.times.Center, b.times.Center) }))
		}
	}
	return all
}

// plain turns a label's Markdown into XML text.
func plain(label string) string { return html.EscapeString(strings.ReplaceAll(label, "`", "")) }

// chart draws the bars. It has its own background, so that it reads on a dark page too.
func chart(results samples) string {
	const width, left, right, top, pitch = 720, 330, 60, 44, 26
	all := bars(results)
	longest := 1.0
	for _, r := range all {
		longest = max(longest, r.times.Center)
	}
	scale, bottom := (width-left-right)/longest, top+pitch*len(all)

	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">`, width, bottom+28)
	line(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	line(`<text x="16" y="26" font-size="15" font-weight="bold">Times faster than the fastest peer, on amd64</text>`)
	for i, r := range all {
		y, length := top+pitch*i, r.times.Center*scale
		line(`<text x="16" y="%d">%s</text>`, y+14, plain(r.what))
		line(`<text x="%d" y="%d" text-anchor="end" fill="#59636e">%s</text>`, left-10, y+14, plain(r.peer))
		line(`<rect x="%d" y="%d" width="%.1f" height="18" fill="#2f6fb5"/>`, left, y, length)
		line(`<text x="%.1f" y="%d">%.1f×</text>`, left+length+6, y+14, r.times.Center)
	}
	line(`<path d="M%.1f %dV%d" stroke="#1f2328" stroke-dasharray="3"/>`, left+scale, top-4, bottom)
	line(`<text x="%.1f" y="%d" text-anchor="middle" fill="#59636e">peer</text>`, left+scale, bottom+15)
	line(`</svg>`)
	return b.String()
}
