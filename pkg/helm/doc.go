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
// Charts are parsed and rendered in worker processes, with bounds on time and
// memory. A worker is the calling program's own executable, started again: this
// package's initialisation takes it over, so it never reaches main.
package helm
