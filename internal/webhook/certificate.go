package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// reloadEvery polls, because the kubelet renews a mounted Secret by swapping a link above the files.
const reloadEvery = time.Second

// certificate is the serving certificate, as its files last held a valid pair.
type certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
}

func (c *certificate) load() (changed bool, err error) {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return false, fmt.Errorf("the certificate %s with the key %s: %w", c.certFile, c.keyFile, err)
	}
	old := c.current.Swap(&pair)
	return old == nil || !bytes.Equal(old.Leaf.Raw, pair.Leaf.Raw), nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.current.Load(), nil
}

func (c *certificate) expires() time.Time { return c.current.Load().Leaf.NotAfter }

// follow returns when ctx has ended.
func (c *certificate) follow(ctx context.Context, log *slog.Logger) {
	failing := false
	wait.UntilWithContext(ctx, func(context.Context) {
		changed, err := c.load()
		if changed {
			log.Info("loaded a new certificate", "expires", c.expires())
		}
		if err != nil && !failing {
			log.Warn("keeping the old certificate", "error", err)
		}
		failing = err != nil
	}, reloadEvery)
}
