// Command worker is escell's side of the benchmark's rows that call the Go library.
//
//	worker WORK REQUEST
//
// The request is JSON. The worker gets ready, and then does the work once for each line of its input. It answers
// with a line of two numbers: the seconds by the clock, and by the processor. Without arguments it is a plugin.
package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
	"unsafe"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/games"
	"github.com/escell/escell/plugins"
)

// request holds what any kind of work needs.
type request struct {
	// Values and Labels name files of float32 and int32. Shape is that of the values, with the cells first.
	Values, Labels string
	Shape          []int
	// Settings holds changes to a preset, as in a settings file.
	Settings map[string]any
	// Plugin takes the game and the agents from a second worker.
	Plugin bool
	// Run is a run folder.
	Run string
	// Graph is where to describe the work for the peers, and Out where to write the result.
	Graph, Out string
	Threads    int
}

// work does something once, and returns how long the part that counts took.
type work func() (lap, error)

func main() {
	log.SetFlags(0)
	kinds := map[string]func(request) (work, error){"step": prepareStep, "encode": prepareEncode, "rank": prepareRank}
	if len(os.Args) == 1 {
		plugins.Serve(slices.Concat(agents.Entries(), games.Entries())...)
		return
	}
	if len(os.Args) != 3 || kinds[os.Args[1]] == nil {
		log.Fatal("this program is started by: python -m bench")
	}
	var r request
	if err := json.Unmarshal([]byte(os.Args[2]), &r); err != nil {
		log.Fatal(err)
	}
	once, err := kinds[os.Args[1]](r)
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		var took lap
		if took, err = once(); err == nil {
			fmt.Println(took.clock, took.processor)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

// lap is a span of time, in seconds.
type lap struct{ clock, processor float64 }

// stopwatch returns a function that tells the time since.
func stopwatch() func() lap {
	start, used := time.Now(), processorTime()
	return func() lap { return lap{time.Since(start).Seconds(), (processorTime() - used).Seconds()} }
}

// readNumbers reads a file in place, so that it counts once in the peak memory.
func readNumbers[T float32 | int32](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4), err
}

func writeNumbers(path string, numbers any) error {
	data, err := binary.Append(nil, binary.NativeEndian, numbers)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
