// Package parallel shares work among goroutines so that their number never shows in a result.
package parallel

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Map returns f(0), …, f(n − 1), or the error with the lowest index.
// An error stops no other call, since the work that is done would then depend on the threads.
func Map[T any](ctx context.Context, threads, n int, f func(i int) (T, error)) ([]T, error) {
	results, errs := make([]T, n), make([]error, n)
	var group errgroup.Group
	group.SetLimit(threads)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			results[i], errs[i] = f(i)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	for _, err := range append(errs, ctx.Err()) {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// A Worker does one job at a time, and keeps its result until that is delivered.
type Worker interface {
	Work(ctx context.Context, job int) error
	// Deliver is called for one job at a time, in their order.
	Deliver(job int) error
}

// InOrder does jobs 0 to n − 1 in the memory of a few workers. It returns the first error in that order.
func InOrder(ctx context.Context, threads, n int, newWorker func() Worker) error {
	group, ctx := errgroup.WithContext(ctx)
	var mutex sync.Mutex
	var next int
	previous := make(chan struct{}) // closed when the latest job handed out is delivered
	close(previous)
	take := func() (job int, turn <-chan struct{}, delivered chan struct{}) {
		mutex.Lock()
		defer mutex.Unlock()
		job, turn, delivered = next, previous, make(chan struct{})
		next, previous = next+1, delivered
		return job, turn, delivered
	}
	for range min(threads, n) {
		group.Go(func() error {
			worker := newWorker()
			for job, turn, delivered := take(); job < n; job, turn, delivered = take() {
				err := worker.Work(ctx, job)
				select {
				case <-turn:
				case <-ctx.Done():
					return ctx.Err()
				}
				if err == nil {
					err = worker.Deliver(job)
				}
				if err != nil {
					return err
				}
				close(delivered)
			}
			return nil
		})
	}
	return group.Wait()
}

// A Pool lends scratch objects. Unlike a [sync.Pool] it keeps them through garbage collection.
type Pool[T any] struct {
	New func() T

	mutex sync.Mutex
	idle  []T
}

// Get lends an object.
func (p *Pool[T]) Get() T {
	p.mutex.Lock()
	last := len(p.idle) - 1
	if last < 0 {
		p.mutex.Unlock()
		return p.New()
	}
	defer p.mutex.Unlock()
	object := p.idle[last]
	p.idle = p.idle[:last]
	return object
}

// Put takes an object back.
func (p *Pool[T]) Put(object T) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, object)
}
