// Package project reads and checks a fleet that is described as templates and
// clusters, in the file format of Kustodian. It builds on package source, so a
// project can come from a folder or a Git revision.
//
// A [Template] lists kustomizations: folders of manifests, with the values that
// they take. A [Cluster] picks templates and gives values. A [Loader] reads both
// into a [Project], and [Project.Resolve] works out one cluster's [Deployment]:
// a [Unit] for each kustomization of each instance of a template.
//
// The types with key tags are the file format. The decoder and the JSON Schemas
// both come from them. Treat loaded values as read-only.
package project
