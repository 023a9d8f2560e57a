package apiserver

import (
	"context"
	"errors"
	"net"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"
)

// services is the server's store for Services, which fills in addresses, IP
// families and node ports before validation. It stands for a dual-stack cluster
// in which every address and port is free, and it stores nothing.
var services = sync.OnceValues(func() (*servicestorage.REST, error) {
	noStorage := generic.RESTOptions{
		StorageConfig:  &storagebackend.ConfigForResource{},
		ResourcePrefix: "services",
		Decorator: func(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object,
			func() runtime.Object, storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return nil, func() {}, nil
		},
	}
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: freeAddresses{next: net.ParseIP("192.0.2.1")},
		core.IPv6Protocol: freeAddresses{next: net.ParseIP("2001:db8::1")},
	}
	store, _, _, err := servicestorage.NewREST(noStorage, core.IPv4Protocol, addresses, freePorts{}, nil, nil, nil)
	return store, err
})

// A dry run calls only the methods that these two have of their own.
type (
	freeAddresses struct {
		ipallocator.Interface
		next net.IP
	}
	freePorts struct{ portallocator.Interface }
)

func (a freeAddresses) DryRun() ipallocator.Interface { return a }
func (a freeAddresses) AllocateNext() (net.IP, error) { return a.next, nil }
func (freeAddresses) Allocate(net.IP) error           { return nil }
func (freePorts) Has(int) bool                        { return false }

func allocateOnCreate(ctx context.Context, object runtime.Object) field.ErrorList {
	if _, ok := object.(*core.Service); !ok {
		return nil
	}
	store, err := services()
	if err == nil {
		_, err = store.BeginCreate(ctx, object, &metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return fieldErrors(err)
}

func allocateOnUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList {
	if _, ok := object.(*core.Service); !ok {
		return nil
	}
	store, err := services()
	if err == nil {
		_, err = store.BeginUpdate(ctx, object, old, &metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return fieldErrors(err)
}

func fieldErrors(err error) (errs field.ErrorList) {
	if err == nil {
		return nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: cause.Field, BadValue: field.OmitValueType{}, Detail: cause.Message})
	}
	return errs
}
