// Package kustomize builds a folder of an artifact as kustomize-controller does,
// and traces the output back to its files.
//
// A [Bundle] is collected first: every file that the build can read, with
// remote references taken out. The library then sees nothing but the bundle.
// So a build cannot reach the network or the disk, and the bundle's digest is a
// sound key for its result.
package kustomize
