package kustomize

import (
	"context"
	"errors"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// request is a build as it travels to a worker.
type request struct {
	Files            map[string][]byte
	Dir              string
	SkipSecretCopies bool
	// Multipliers is the worker's step; see [Bundle.multipliers].
	Multipliers string
	// Explain asks which step fails.
	Explain bool
}

type response struct {
	Objects worker.Objects
	Failure *failure
}

// failure is an error of the library.
type failure struct {
	Message string
	// Step is the first step that brings it, or noStep.
	Step int
}

const noStep = -1

func (f *failure) Error() string { return f.Message }

var buildJob = worker.Register("kustomize", func(in request) response {
	Prepare()
	worker.Step(in.Multipliers)
	artifact := source.NewArtifact()
	for name, data := range in.Files {
		artifact.AddData(name, name, data)
	}
	// The files say all that the spec did, and name nothing remote. So the steps are the sender's.
	b := newBundle(artifact, Spec{SkipSecretCopies: in.SkipSecretCopies})
	b.runPlugins = func(files map[string][]byte, dir string) ([]manifest.Object, error) {
		return run(files, dir, b.ownSchema)
	}
	b.top = &layer{dir: in.Dir, entry: noStep}
	if b.open(b.top, place{}, b.top.Unmarshal) {
		b.walk(b.top, false)
	}
	return b.answer(in)
})

// answer runs the library in this process.
func (b *Bundle) answer(in request) response {
	out := b.runFiles(in.Files)
	switch {
	case out.err == nil:
		return response{Objects: out.objects}
	case in.Explain:
		return response{Failure: b.findFailure(newMemoryFS(in.Files), out)}
	}
	return response{Failure: &failure{out.err.Error(), noStep}}
}

// attempt runs the library on the bundle's files, in a worker unless that is sure to be
// cheap: starting one costs more than most builds. The error is a [*failure], or the worker's.
func (b *Bundle) attempt(files map[string][]byte, explain bool) ([]manifest.Object, error) {
	in, w := request{Files: files, Dir: b.top.dir, SkipSecretCopies: b.skipSecretCopies, Explain: explain}, b.weigh(files)
	if !b.needsWorker(w) {
		return b.answer(in).result()
	}
	in.Multipliers = b.multipliers()
	// Many builds may share one component. If it alone has made one run away, the others get little time.
	limits := w.limits()
	if w.isLight() && !explain {
		limits.History = &b.runaways
	}
	return runInWorker(in, limits)
}

// needsWorker reports whether the build could end this process, take much of its time, or change the library's schema.
func (b *Bundle) needsWorker(w weight) bool {
	return b.ownSchema || !w.isLight() || b.multipliers() != "" || b.mayExit()
}

func runInWorker(in request, limits worker.Limits) ([]manifest.Object, error) {
	out, err := buildJob.Run(context.Background(), in, limits) // the limits end it
	if err != nil {
		return nil, err
	}
	return out.result()
}

func (r response) result() ([]manifest.Object, error) {
	if r.Failure != nil {
		return nil, r.Failure
	}
	return r.Objects, nil
}

// wasStopped reports whether a build ended without an answer from the library.
func wasStopped(err error) bool {
	_, answered := errors.AsType[*failure](err)
	return err != nil && !answered
}
