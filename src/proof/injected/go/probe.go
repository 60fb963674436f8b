// Package probe is added to each Go file that has probes, with the file's number after each name of ours.
package probe

import (
	tickmarkFmt "fmt"
	tickmarkOS "os"
	tickmarkRuntime "runtime"
	tickmarkStrings "strings"
	tickmarkSync "sync"
)

// Looking at the stack is slow, so a probe that has run this often counts for every test of the package.
const tickmarkLooks = 2000

var tickmarkLog, _ = tickmarkOS.OpenFile(tickmarkOS.Getenv("TICKMARK_HITS"), tickmarkOS.O_APPEND|tickmarkOS.O_WRONLY, 0)
var tickmarkFolder, _ = tickmarkOS.Getwd()
var tickmarkLock tickmarkSync.Mutex
var tickmarkCounts = map[int]int{}
var tickmarkLast = map[int]string{}

// The outermost function of a file of tests on this goroutine's stack.
func tickmarkTest() (name string) {
	var stack [256]uintptr
	frames := tickmarkRuntime.CallersFrames(stack[:tickmarkRuntime.Callers(3, stack[:])])
	for more := true; more; {
		var frame tickmarkRuntime.Frame
		frame, more = frames.Next()
		steps := tickmarkStrings.Split(frame.Function[tickmarkStrings.LastIndex(frame.Function, "/")+1:], ".")
		if tickmarkStrings.HasSuffix(frame.File, "_test.go") && len(steps) > 1 {
			name = steps[1]
		}
	}
	return name
}

func tickmarkHit(probe int) bool {
	tickmarkLock.Lock()
	defer tickmarkLock.Unlock()
	count, name := tickmarkCounts[probe], ""
	if count > tickmarkLooks {
		return true
	}
	tickmarkCounts[probe]++
	if count < tickmarkLooks {
		name = tickmarkTest()
	}
	if count == 0 || name != tickmarkLast[probe] {
		tickmarkLast[probe] = name
		tickmarkFmt.Fprintf(tickmarkLog, "{\"probe\":%d,\"file\":%q,\"name\":%q}\n", probe, tickmarkFolder, name)
	}
	return true
}
