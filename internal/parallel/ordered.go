package parallel

import (
	"context"
	"runtime"
)

// Ordered is like [Each], and then calls what each work returned, if not nil,
// one at a time and in order. Work runs at most a few items ahead of that, so
// results do not pile up. The first error ends it.
func Ordered(ctx context.Context, n int, work func(ctx context.Context, i int) (then func() error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cores := runtime.GOMAXPROCS(0)
	results := make(chan chan func() error, 2*cores)
	go func() {
		defer close(results)
		running := make(chan struct{}, cores)
		for i := range n {
			result := make(chan func() error, 1)
			select {
			case results <- result:
			case <-ctx.Done():
				return
			}
			running <- struct{}{}
			go func() {
				result <- work(ctx, i)
				<-running
			}()
		}
	}()
	for result := range results {
		select {
		case then := <-result:
			if then == nil {
				continue
			}
			if err := then(); err != nil {
				return err
			}
		case <-ctx.Done():
			// Work that cannot be interrupted, such as a kustomize build, is not waited for.
			return ctx.Err()
		}
	}
	return ctx.Err()
}
