package fleet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Stream renders every cluster and writes what encode makes of each owner, in a
// fixed order. It returns the findings of rendering; objects are not validated.
func (f *Fleet) Stream(ctx context.Context, w io.Writer, encode Encoder) ([]finding.Finding, error) {
	findings := f.opts.Shard.share(f.Findings)
	out := bufio.NewWriterSize(w, 64<<10)
	err := f.Each(ctx, func(r *Rendered) func() error {
		parts, errs := make([][]byte, len(r.Owners)), make([]error, len(r.Owners))
		err := parallel.Each(ctx, len(r.Owners), func(i int) { parts[i], errs[i] = encode(r, r.Owners[i]) })
		found := append(r.Findings(), r.Attribute(f.inspect(r).emptiness())...)
		return func() error {
			if err := cmp.Or(err, errors.Join(errs...)); err != nil {
				return err
			}
			findings = append(findings, found...)
			for _, part := range parts {
				if _, err := out.Write(part); err != nil {
					return err
				}
			}
			return out.Flush()
		}
	})
	return finding.Merge(findings), err
}

// Encoder gives the text for one owner's objects. It is called from many goroutines.
type Encoder func(cluster *Rendered, owner *render.Owner) ([]byte, error)

// YAML returns an encoder of a YAML stream, with each object below a comment that names its owner.
func YAML() Encoder {
	encoder := manifest.NewEncoder(manifest.FlushLists)
	return func(cluster *Rendered, owner *render.Owner) (out []byte, _ error) {
		head := "---\n# " + terminal.Escape(fmt.Sprintf("%s %s/%s on %s", owner.Ref.Kind, owner.Ref.Namespace, owner.Ref.Name, cluster.Name)) + "\n"
		for _, object := range owner.Objects {
			out = encoder.Append(append(out, head...), map[string]any(object.Data))
		}
		return out, nil
	}
}

// JSONLines encodes each object as one line: {"cluster", "owner", "object"}.
func JSONLines(cluster *Rendered, owner *render.Owner) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(terminal.JSON(&out))
	enc.SetEscapeHTML(false)
	for _, object := range owner.Objects {
		if err := enc.Encode(map[string]any{"cluster": cluster.Name, "owner": owner.Ref, "object": object.Data}); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}
