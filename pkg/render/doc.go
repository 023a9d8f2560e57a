// Package render works out which objects Flux applies to a cluster, as
// kustomize-controller does it, and where each of their fields is written.
//
// A [Root] says where Flux starts. An [Owner] is a Flux Kustomization, or
// anything else that applies objects; the [Object]s that it outputs may declare
// more owners. A [Cluster] is all of them. It builds on packages source and
// manifest, reads nothing outside the trees that it is given, and changes no file.
package render
