// Package krm runs the validator as a KRM function, for kpt and kustomize.
package krm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
	"github.com/keelson/keelson/pkg/validate/batch"
)

// InvalidConfig is the code of a functionConfig that cannot be used.
const InvalidConfig finding.Code = "invalid-function-config"

// result is a finding, and the index of its object in its file.
type result struct {
	finding.Finding
	index int
}

// Run reads a ResourceList, and writes it back with results. It also returns
// those as findings. An error means that the input is no ResourceList.
func Run(ctx context.Context, in io.Reader, out io.Writer) ([]finding.Finding, error) {
	input, err := io.ReadAll(io.LimitReader(in, manifest.MaxDocumentBytes+1))
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Parse("stdin", input)
	if err != nil {
		return nil, err
	}
	if len(docs) != 1 || docs[0].Field("kind").Text() != "ResourceList" || !docs[0].Field("items").IsList() && !docs[0].Field("items").IsNull() {
		return nil, errors.New("standard input must be one ResourceList; for plain manifests, use keelson validate")
	}
	list := docs[0]
	var results []result
	var checker *batch.Checker
	c, err := readConfig(list.Field("functionConfig"))
	if err == nil && !c.emitItems && slices.ContainsFunc(list.Field("items").Items(), func(item manifest.Document) bool { return bookkeeping(item, "path") != "" }) {
		c.emitItems, err = true, errors.New("emit_items: false would delete the files that the items come from; it is only for kustomize's validators")
	}
	if err == nil {
		checker, err = batch.New(c.options)
	}
	if err != nil {
		results = []result{{Finding: finding.Finding{Severity: finding.Error, Code: InvalidConfig, Message: err.Error()}}}
	} else if results, err = check(ctx, checker, list, c.strict); err != nil {
		return nil, err
	}
	findings := make([]finding.Finding, len(results))
	for i, r := range results {
		findings[i] = r.Finding
	}
	return findings, write(out, input, list, results, c.emitItems)
}

func check(ctx context.Context, checker *batch.Checker, list manifest.Document, strict bool) ([]result, error) {
	// kpt and kustomize both hand on an unquoted yes as a string.
	whole, err := list.Object(manifest.Kustomize)
	if err != nil {
		return nil, err
	}
	docs, objects := list.Field("items").Items(), whole.Maps("items")
	var crds []*schema.CRD
	for _, object := range objects {
		if schema.IsCRD(object) {
			crds = append(crds, schema.NewCRD(object, manifest.Digest{}))
		}
	}
	checker = checker.With(crds...)
	outcomes := make([]batch.Outcome, len(objects))
	err = parallel.Each(ctx, len(objects), func(i int) {
		if !isLocal(objects[i]) {
			outcomes[i] = checker.Object(ctx, docs[i], withoutBookkeeping(objects[i]))
		}
	})
	var results []result
	for i, outcome := range outcomes {
		index, _ := strconv.Atoi(bookkeeping(docs[i], "index"))
		for _, f := range outcome.Findings {
			// Lines of the ResourceList are not those of the file.
			f.Position = manifest.Position{File: bookkeeping(docs[i], "path")}
			f.Hint = report.HintWithoutFlags(f.Hint)
			if f.Code == validate.UnknownField && !strict {
				f.Severity = finding.Warning
			}
			results = append(results, result{f.Finding, index})
		}
	}
	return results, err
}

// isLocal reports whether an object configures the tools, and is not meant for a cluster.
func isLocal(object manifest.Object) bool {
	local := object.Get("metadata", "annotations", "config.kubernetes.io/local-config")
	id := object.ID()
	return local != nil && local != "false" && local != false || id.Is("kpt.dev", "Kptfile") || id.Group == "kustomize.config.k8s.io"
}

func bookkeeping(item manifest.Document, name string) string {
	annotations := item.Field("metadata", "annotations")
	return cmp.Or(annotations.Field("internal.config.kubernetes.io/"+name).Text(), annotations.Field("config.kubernetes.io/"+name).Text())
}

func withoutBookkeeping(object manifest.Object) manifest.Object {
	annotations := maps.Clone(object.Map("metadata", "annotations"))
	if annotations == nil {
		return object
	}
	maps.DeleteFunc(annotations, func(key string, _ any) bool {
		domain, _, _ := strings.Cut(key, "/")
		return strings.HasSuffix(domain, "config.kubernetes.io") || strings.HasSuffix(domain, "config.k8s.io")
	})
	return object.With(map[string]any(annotations), "metadata", "annotations")
}
