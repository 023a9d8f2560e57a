package memo_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/keelson/keelson/internal/memo"
)

type cache interface {
	Get(key string, compute func() int) int
}

func caches() map[string]cache {
	return map[string]cache{"Map": new(memo.Map[string, int]), "Recent": &memo.Recent[string, int]{Limit: 8}}
}

func TestAPanicLeavesNoResult(t *testing.T) {
	for name, c := range caches() {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: the panic did not reach the caller", name)
				}
			}()
			c.Get("key", func() int { panic("fault") })
		}()
		if got := c.Get("key", func() int { return 7 }); got != 7 {
			t.Errorf("%s: got %d, want 7", name, got)
		}
	}
}

func TestEqualWorkIsDoneOnce(t *testing.T) {
	for name, c := range caches() {
		var calls atomic.Int64
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				if got := c.Get("key", func() int { return int(calls.Add(1)) }); got != 1 {
					t.Errorf("%s: got %d, want 1", name, got)
				}
			})
		}
		wg.Wait()
	}
}
