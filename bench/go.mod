module github.com/upon/upon/bench

go 1.26.0

require (
	github.com/upon/upon v0.0.0
	github.com/spf13/pflag v1.0.9
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/rivo/uniseg v0.4.7 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/upon/upon => ../
