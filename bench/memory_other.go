//go:build !unix

package main

import (
	"log"
	"os"
)

func peakMemory(*os.ProcessState) float64 {
	log.Fatal("the memory of a search is measured only on Unix")
	return 0
}
