package batch

import (
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// job is a run of documents that one worker checks, and what came of it.
type job struct {
	pieces []piece
	size   int

	objects  int
	outcomes []Outcome
	names    []sighting
	defined  []*schema.CRD
	// used says which definition each custom kind was checked against.
	used map[manifest.ID]manifest.Digest

	// shelved is the text of the pieces, compressed, and sizes their lengths.
	shelved []byte
	sizes   []int
}

// check fills in the job's results, anew if it has some.
func (c *Checker) check(ctx context.Context, j *job) {
	j.objects, j.outcomes, j.names, j.defined, j.used = 0, nil, nil, nil, map[manifest.ID]manifest.Digest{}
	for _, p := range j.pieces {
		c.piece(ctx, j, p)
	}
	if !c.options.KeepAll {
		j.outcomes = foldUnchecked(j.outcomes)
	}
}

func (c *Checker) piece(ctx context.Context, j *job, p piece) {
	if p.err != nil {
		j.outcomes = append(j.outcomes, failure(p.File, p.err))
		return
	}
	before := len(j.outcomes)
	for item, err := range p.Items() {
		var o Outcome
		if err != nil {
			o = failure(p.File, err)
		} else {
			o = c.item(ctx, j, item)
		}
		if c.options.KeepAll {
			o.Source = helmSource(p.Data)
		}
		if c.options.KeepAll || len(o.Findings) > 0 {
			j.outcomes = append(j.outcomes, o)
		}
	}
	if c.options.KeepAll && len(j.outcomes) == before {
		j.outcomes = append(j.outcomes, Outcome{Position: manifest.Position{File: p.File, Line: p.Line + 1}})
	}
}

func (c *Checker) item(ctx context.Context, j *job, item manifest.Item) Outcome {
	j.objects++
	o, object := c.judge(ctx, item), item.Object
	if schema.IsCRD(object) {
		j.defined = append(j.defined, schema.NewCRD(object, manifest.Digest{}))
	}
	id := o.Object.ID()
	if c.options.Minor.Builtin(o.Object.APIVersion, id.Kind) == nil {
		j.used[manifest.ID{Group: id.Group, Kind: id.Kind}] = c.crds.Key(id.Group, id.Kind)
	}
	if o.Skipped {
		return o
	}
	if id.Name != "" && id.Kind != "" {
		j.names = append(j.names, sighting{o.Object, o.Position})
	}
	for _, repeat := range item.Repeats {
		o.add(finding.Warning, RepeatedKey, repeat.Later, fmt.Sprintf("key %q is already set on line %d", repeat.Key, repeat.Earlier.Line),
			"remove one: kubectl keeps the last, and kustomize refuses the file")
	}
	return o
}

func failure(file string, err error) Outcome {
	if ignored, ok := errors.AsType[*manifest.IgnoredError](err); ok {
		o, severity := Outcome{Position: ignored.Position}, finding.Warning
		if ignored.HasObject {
			severity = finding.Error
		}
		o.add(severity, IgnoredText, o.Position, "kubectl ignores the text from here to the next --- line, because the document has ended",
			"start a further object with a --- line, end each line with a line feed, or indent this line like the first of its document")
		return o
	}
	f := finding.FromError(file, err)
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		f.Code = Unreadable
	} else if errors.Is(err, errRejectedPath) {
		f.Code = RejectedPath
	}
	return Outcome{Position: f.Position, Findings: []Finding{{Finding: f}}}
}

// helmSource reads the comment that helm template puts at the top of each document.
func helmSource(data []byte) string {
	for line := range bytes.Lines(data) {
		if source, ok := bytes.CutPrefix(line, []byte("# Source: ")); ok {
			return string(bytes.TrimSpace(source))
		}
		if !bytes.HasPrefix(line, []byte("---")) {
			break
		}
	}
	return ""
}

// foldUnchecked leaves one outcome for all the objects of a kind that has no schema, and counts them in it.
func foldUnchecked(outcomes []Outcome) (folded []Outcome) {
	first := map[manifest.Ref]int{}
	for _, o := range outcomes {
		kind := manifest.Ref{APIVersion: o.Object.APIVersion, Kind: o.Object.Kind}
		if i, ok := first[kind]; ok && o.Skipped {
			folded[i].Findings[0].Unchecked += o.Findings[0].Unchecked
			continue
		} else if o.Skipped {
			first[kind] = len(folded)
		}
		folded = append(folded, o)
	}
	return folded
}

// outdated reports whether the job has a custom kind for which crds give another definition.
func (j *job) outdated(crds *schema.CRDs) bool {
	for kind, key := range j.used {
		if crds.Key(kind.Group, kind.Kind) != key {
			return true
		}
	}
	return false
}

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

// shelve compresses the job's text, to keep it in case a CRD comes later.
func (j *job) shelve() {
	var buf bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&buf)
	for i, p := range j.pieces {
		_, _ = w.Write(p.Data) // a bytes.Buffer takes all
		j.sizes, j.pieces[i].Data = append(j.sizes, len(p.Data)), nil
	}
	_ = w.Close()
	j.shelved = bytes.Clone(buf.Bytes())
}

func (j *job) unshelve() {
	r := flate.NewReader(bytes.NewReader(j.shelved))
	for i, size := range j.sizes {
		j.pieces[i].Data = make([]byte, size)
		_, _ = io.ReadFull(r, j.pieces[i].Data) // this is what shelve wrote
	}
}
