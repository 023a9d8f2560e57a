// Package helm renders a HelmRelease as helm-controller installs it. It builds on
// packages source, schema and manifest, and touches neither a cluster nor the network.
//
// A [Package] says where a chart's files are, and a [Renderer] opens it as a
// [Chart]. A [Release] is a HelmRelease with that chart and its merged values, and
// its [Output] is the objects, each with its template and [Role].
//
// Equal input gives equal output: random values, keys and the time are replaced
// by fixed stand-ins of the same form. So the output is for reading, not for applying.
//
// Helm's library reports odd values through the standard logger, and may quote
// them. A program that renders values from Secrets should discard that log.
package helm
