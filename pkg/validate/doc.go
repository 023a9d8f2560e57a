// Package validate says whether an API server would take an object, by running
// the server's own code offline. It builds on packages schema and finding.
//
// The request that it stands for is a server-side apply with strict field
// validation, to a server with its default settings and no admission webhooks.
//
// # One minor at a time
//
// Kubernetes' feature gates are process-wide. A [Validator] sets them for its
// minor and holds them for the length of each call, so validators of different
// minors can be used at once and never give a wrong result. But they take
// turns: for speed, finish the objects of one minor before starting the next.
// A program that itself reads k8s.io/apiserver's default gates sees them change.
package validate
