// Leaks for others_test.py: cgo_scenes c | go | brief.
package main

/*
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
__attribute__((noinline)) void make_buffer(void) {
  void* volatile block = malloc(100000);
  memset(block, 1, 100000);
}
*/
import "C"

import (
	"os"
	"strings"
	"time"
)

var kept [][]byte

//go:noinline
func leakString(text string) { C.CString(text) }

//go:noinline
func leakBuffer(done chan bool) {
	C.make_buffer()
	done <- true
}

//go:noinline
func mapFromC() {
	C.mmap(nil, 1<<20, C.PROT_READ, C.MAP_PRIVATE|C.MAP_ANONYMOUS, -1, 0)
}

func main() {
	text := strings.Repeat("x", 300000)
	if os.Args[1] == "brief" {
		leakString(strings.Repeat(text, 100))
		mapFromC()
		os.Exit(3)
	}
	done := make(chan bool)
	for i := 0; i < 220; i++ {
		if os.Args[1] == "go" {
			kept = append(kept, []byte(text))
		} else {
			leakString(text)
			go leakBuffer(done)
			<-done
		}
		time.Sleep(10 * time.Millisecond)
	}
}
