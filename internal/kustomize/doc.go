// Package kustomize builds a folder of an artifact as kustomize-controller does,
// and traces the output back to its files.
//
// A [Bundle] is collected first: every file that the build can read, with
// remote references taken out. The library then sees nothing but the bundle.
// So a build cannot reach the network or the disk, and the bundle's digest is a
// sound key for its result.
//
// A build that is not sure to be cheap runs in a worker, which can be stopped.
// Three shortcuts spare the library work, and tests compare each with the plain
// library: it gets no schemas of CRDs, no entries of wide mappings that nothing
// edits, and a large build only in batches.
package kustomize
