package exercises

import "embed"

// Files holds each exercise as NAME.upon, so that the installed command has them.
//
//go:embed *.upon
var Files embed.FS
