// Package apiserver runs kube-apiserver's own defaulting and validation in
// process. Kubernetes promises no stable API for that code, so this is the only
// package that imports k8s.io/kubernetes.
package apiserver
