package kube

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"

	"plumbline.dev/plumbline/store"
)

const (
	// backlog bounds the bytes of objects that wait to be judged; then the watches stop reading.
	backlog = 24 << 20
	// overhead is what a waiting job costs besides its object.
	overhead = 8 << 10
	// workers is how many jobs use the database at once.
	workers = 6
)

type laneKey struct {
	kindID int64
	name   store.Name
}

// lanes runs each resource's jobs in order, and different resources' side by
// side. A job that waits holds up its own resource and no other.
type lanes struct {
	room    *semaphore.Weighted
	workers *semaphore.Weighted
	running sync.WaitGroup

	mu     sync.Mutex
	queues map[laneKey][]func() // a key is present while its lane runs
}

func newLanes() *lanes {
	return &lanes{room: semaphore.NewWeighted(backlog), workers: semaphore.NewWeighted(workers), queues: map[laneKey][]func(){}}
}

// add queues a job that holds size bytes. It blocks while the backlog is full,
// and drops the job if ctx ends first.
func (l *lanes) add(ctx context.Context, key laneKey, size int, job func()) {
	weight := min(int64(size)+overhead, backlog)
	if l.room.Acquire(ctx, weight) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, running := l.queues[key]
	l.queues[key] = append(queue, func() {
		defer l.room.Release(weight)
		job()
	})
	if !running {
		l.running.Go(func() { l.run(key) })
	}
}

func (l *lanes) run(key laneKey) {
	for {
		l.mu.Lock()
		queue := l.queues[key]
		if len(queue) == 0 {
			delete(l.queues, key)
			l.mu.Unlock()
			return
		}
		l.queues[key] = nil
		l.mu.Unlock()
		for i, job := range queue {
			queue[i] = nil // let its object go
			job()
		}
	}
}

// work runs the part of a job that uses the database. One object that the
// judge cannot cope with must not end the process.
func (l *lanes) work(ctx context.Context, f func() error) (err error) {
	if err := l.workers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.workers.Release(1)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

func (l *lanes) wait() { l.running.Wait() }
