package output

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// lock makes a user's runs on one output folder take turns. The system releases
// the lock of a process that is killed. Its file is outside the folder, where
// Git would see it. With nowhere to put that file, a run goes ahead unlocked.
func lock(ctx context.Context, dir string) (unlock func(), _ error) {
	dir, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	name := filepath.Join(os.TempDir(), fmt.Sprintf("keelson-%d-%x.lock", os.Getuid(), sha256.Sum256([]byte(dir))))
	locked := make(chan func())
	go func() {
		unlock, err := lockedfile.MutexAt(name).Lock()
		if err != nil {
			unlock = func() {}
		}
		select {
		case locked <- unlock:
		case <-ctx.Done():
			unlock()
		}
	}()
	select {
	case unlock := <-locked:
		return unlock, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
