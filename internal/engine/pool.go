package engine

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
)

// job is a task whose parts several threads can claim.
type job struct {
	ops.Task
	runs   counter   // that were shared
	claims []counter // for each part, the last run in which a thread took it
	done   counter   // parts, over all runs
}

// counter has a cache line to itself.
type counter struct {
	atomic.Int64
	_ cpu.CacheLinePad
}

// work does the parts of a run that no other thread has taken. Each thread starts at a part of its own, the same
// in every job, because handing data from one core's cache to another's can take longer than computing it.
func (j *job) work(run int64, thread, threads int) {
	first := thread * j.Parts / min(threads, j.Parts)
	for i := range j.Parts {
		part := (first + i) % j.Parts
		if claim := &j.claims[part]; claim.Load() < run && claim.CompareAndSwap(run-1, run) {
			j.Run(part)
			j.done.Add(1)
		}
	}
}

// pool is a worker pool that shares jobs among threads. Jobs last microseconds, too short to wake a thread for each, so workers
// watch for the next one a while before they sleep. The caller never waits for a worker to arrive.
type pool struct {
	workers int
	flushes bool // the caller flushes denormals, so the workers must too
	current atomic.Pointer[job]
	wake    chan struct{} // nil until the first job that can be shared
}

func newPool(threads int) *pool { return &pool{workers: cores.Count(max(threads, 1)) - 1} }

func (p *pool) threads() int { return 1 + p.workers }

func (p *pool) run(j *job) {
	if j.Parts == 1 || p.workers < 1 {
		for part := range j.Parts {
			j.Run(part)
		}
		return
	}
	if p.wake == nil {
		p.wake = make(chan struct{})
		for i := range p.workers {
			go p.serve(1+i, p.wake)
		}
	}
	if j.claims == nil {
		j.claims = make([]counter, j.Parts)
	}
	run := j.runs.Add(1)
	p.current.Store(j)
	for range min(p.workers, j.Parts-1) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	j.work(run, 0, p.threads())
	for spins := 0; j.done.Load() < run*int64(j.Parts); spins++ {
		if spins > maxSpins {
			runtime.Gosched()
		}
	}
}

// maxSpins is how many times a thread looks for work before it yields: some tens of microseconds.
const maxSpins = 50_000

func (p *pool) serve(thread int, wake <-chan struct{}) {
	if p.flushes {
		defer kernel.FlushDenormals().Restore()
	}
	var last *job
	var lastRun int64
	for range wake {
		for idle := 0; idle < maxSpins; idle++ {
			j := p.current.Load()
			if run := j.runs.Load(); thread < j.Parts && (j != last || run != lastRun) {
				j.work(run, thread, p.threads())
				last, lastRun, idle = j, run, 0
			}
		}
	}
}

func (p *pool) stop() {
	if p.wake != nil {
		close(p.wake)
		p.wake = nil
	}
}
