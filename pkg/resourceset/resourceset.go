// Package resourceset renders the Flux Operator's ResourceSets whose inputs are
// all in Git. It builds on package manifest. Templates run in a worker process, which bounds their time and memory.
package resourceset

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// Group is the API group of a ResourceSet.
const Group = "fluxcd.controlplane.io"

// The labels by which the operator marks what a ResourceSet applied.
const (
	NameLabel      = "resourceset." + Group + "/name"
	NamespaceLabel = "resourceset." + Group + "/namespace"
)

const reconcileAnnotation = Group + "/reconcile"

// Limits on one ResourceSet.
const (
	// MaxOutputBytes is how much text one template may give for one input set.
	MaxOutputBytes = 16 << 20
	// MaxTotalBytes is how much text all templates may give for all input sets.
	MaxTotalBytes = 64 << 20
	// MaxObjects is about as many as etcd lets the operator list in a ResourceSet's status.
	MaxObjects = 25_000
)

var specField = manifest.Keys("spec")

// Error says which field of a ResourceSet keeps it from being rendered.
type Error struct {
	Field   manifest.Path
	Message string
	// Unchecked says that the operator may well render it.
	Unchecked bool
	// LosesMetadata says, in [Output.Dropped], that an object is applied without its labels or annotations.
	LosesMetadata bool
}

func (e *Error) Error() string { return e.Field.String() + ": " + e.Message }

// Object is one object of a ResourceSet.
type Object struct {
	Data manifest.Object
	// Template is the field of the ResourceSet that gave it: an item of resources, or a resourcesTemplate.
	Template manifest.Path
	// Unknown lists the fields that only the cluster can give, such as those made from a provider's id.
	Unknown []manifest.Path
}

// Output is what a ResourceSet gives.
type Output struct {
	Objects []Object
	// Dropped is what the templates gave and the operator leaves out without a word.
	Dropped []Error
}

// Render is [Renderer.Render] for a single ResourceSet, of which only the objects are wanted.
func Render(set manifest.Object, providers []manifest.Object) ([]Object, error) {
	output, err := new(Renderer).Render(context.Background(), set, providers)
	return output.Objects, err
}

// Renderer renders ResourceSets, and does not repeat a render that has failed.
// The zero value is ready to use, and safe for concurrent use.
type Renderer struct {
	// failures has the error of each request that failed.
	failures sync.Map
	// history knows a template by its content, so one that was stopped gets little time with other inputs.
	history worker.History
}

type request struct {
	Set       worker.Object
	Providers worker.Objects
}

// response has the data of its objects apart, in the form that a worker can send.
type response struct {
	Output Output
	Data   worker.Objects
	Error  *Error
}

var renderJob = worker.Register("resourceset", func(in request) (out response) {
	output, err := build(manifest.Object(in.Set), in.Providers)
	if err != nil {
		out.Error, _ = errors.AsType[*Error](err)
		return out
	}
	for i := range output.Objects {
		out.Data, output.Objects[i].Data = append(out.Data, output.Objects[i].Data), nil
	}
	out.Output = output
	return out
})

// Render renders a ResourceSet with the providers that [Select] has picked. The error is an [*Error].
func (r *Renderer) Render(ctx context.Context, set manifest.Object, providers []manifest.Object) (Output, error) {
	key := manifest.Sum(set)
	for _, provider := range providers {
		key = manifest.Sum(key, provider)
	}
	if failure, found := r.failures.Load(key); found {
		return Output{}, failure.(*Error)
	}
	out, err := renderJob.Run(ctx, request{worker.Object(set), providers}, worker.Limits{History: &r.history})
	if stop, ok := errors.AsType[*worker.Error](err); ok {
		// Which bound a runaway template meets first depends on the machine, so the message names both.
		failure := &Error{Field: specField, Message: "rendering was stopped, as it takes too much time or memory"}
		templates := templatesOf(set)
		if i := slices.IndexFunc(templates, func(t template) bool { return t.name == stop.Step }); i >= 0 {
			failure.Field = templates[i].field
		}
		r.failures.Store(key, failure)
		return Output{}, failure
	}
	switch {
	case err != nil:
		return Output{}, &Error{Field: specField, Message: err.Error()}
	case out.Error != nil:
		r.failures.Store(key, out.Error)
		return Output{}, out.Error
	}
	for i, data := range out.Data {
		out.Output.Objects[i].Data = data
	}
	return out.Output, nil
}
