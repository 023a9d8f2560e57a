package apiserver

import (
	"cmp"
	"context"
	"reflect"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/operation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/keelson/keelson/pkg/manifest"
)

// Kind holds the server's rules for one version of one kind. It leaves unknown
// fields and wrong types to the caller, as the server leaves them to server-side apply.
type Kind struct {
	strategy rest.RESTCreateUpdateStrategy
	codec    codec
	ctx      context.Context
}

// codec converts between JSON data and the defaulted objects that a strategy takes. It never changes the data.
type codec interface {
	decode(manifest.Object) (runtime.Object, []BadValue, error)
	encode(runtime.Object) (manifest.Object, error)
}

// Answer is what the server says to a request.
type Answer struct {
	BadValues []BadValue
	Errors    field.ErrorList
	Warnings  []string
	// Dropped are the fields that the server removes without a word, mostly as their feature gate is off.
	Dropped []manifest.Path
}

func newKind(gvk schema.GroupVersionKind, strategy rest.RESTCreateUpdateStrategy, c codec) *Kind {
	ctx := request.WithRequestInfo(logr.NewContext(context.Background(), logr.Discard()),
		&request.RequestInfo{IsResourceRequest: true, APIGroup: gvk.Group, APIVersion: gvk.Version})
	if declarative, ok := strategy.(declarativeStrategy); ok {
		strategy = boundedStrategy{declarative}
	}
	return &Kind{strategy, c, ctx}
}

// MaxErrors is how many errors of one object are worth working out.
const MaxErrors = 500

type declarativeStrategy interface {
	rest.RESTCreateUpdateStrategy
	rest.DeclarativeValidationStrategy
}

// boundedStrategy stops an object with very many errors before a step that compares each with each.
type boundedStrategy struct{ declarativeStrategy }

func (s boundedStrategy) ValidateDeclaratively(ctx context.Context, object, old runtime.Object, errs field.ErrorList,
	op operation.Type, config rest.DeclarativeValidationConfig,
) field.ErrorList {
	if len(errs) >= MaxErrors {
		return errs
	}
	return s.declarativeStrategy.ValidateDeclaratively(ctx, object, old, errs, op, config)
}

// Builtin returns the rules of a built-in kind, or nil for one that is never stored, such as a TokenReview.
func Builtin(apiVersion, kind string) *Kind {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	if strategies()[kind] == nil || !Knows(apiVersion, kind) {
		return nil
	}
	return newKind(gvk, strategies()[kind], typedCodec{gvk, schemeFor(gvk)})
}

// Create asks whether the object can be created. It follows the generic store and rest.BeforeCreate.
func (k *Kind) Create(object manifest.Object) (Answer, error) {
	decoded, answer, err := k.decode(object)
	if err != nil {
		return answer, err
	}
	if k.prepare(decoded, &answer); len(answer.Errors) == 0 {
		answer.Errors = rest.ValidateCreate(k.ctx, decoded, k.strategy)
	}
	if len(answer.Errors) == 0 {
		answer.Warnings = k.strategy.WarningsOnCreate(k.ctx, decoded)
	}
	return answer, nil
}

func (k *Kind) prepare(object runtime.Object, answer *Answer) {
	if metadata, err := meta.Accessor(object); err == nil { // decode has shown that it has one
		metadata.SetManagedFields(nil)
		metadata.SetDeletionTimestamp(nil)
		metadata.SetDeletionGracePeriodSeconds(nil)
	}
	answer.Errors = allocateOnCreate(k.ctx, object)
	if !specOf(object).IsValid() {
		k.strategy.PrepareForCreate(k.ctx, object)
		return
	}
	before := object.DeepCopyObject()
	k.strategy.PrepareForCreate(k.ctx, object)
	if lostAny(specOf(before), specOf(object)) {
		// An object that does not encode has an error that validation reports.
		had, _ := k.codec.encode(before)
		has, _ := k.codec.encode(object)
		answer.Dropped = appendLost(nil, manifest.Keys("spec"), had["spec"], has["spec"])
	}
}

// decode also fills the metadata that the request's URL and the store would.
func (k *Kind) decode(object manifest.Object) (runtime.Object, Answer, error) {
	decoded, bad, err := k.codec.decode(object)
	if err != nil {
		return nil, Answer{}, err
	}
	metadata, err := meta.Accessor(decoded)
	if err != nil {
		return nil, Answer{}, err
	}
	if k.strategy.NamespaceScoped() {
		metadata.SetNamespace(cmp.Or(metadata.GetNamespace(), metav1.NamespaceDefault))
	} else {
		metadata.SetNamespace("")
	}
	if prefix := metadata.GetGenerateName(); prefix != "" && metadata.GetName() == "" {
		metadata.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + "xxxxx")
	}
	admit(decoded)
	metadata.SetUID(cmp.Or(metadata.GetUID(), "00000000-0000-0000-0000-000000000000"))
	return decoded, Answer{BadValues: bad}, nil
}

// Live gives the object as a cluster would hold it some time after it was created.
func (k *Kind) Live(object manifest.Object) (manifest.Object, error) {
	decoded, answer, err := k.decode(object)
	if err != nil {
		return nil, err
	}
	k.prepare(decoded, &answer)
	settle(decoded)
	return k.codec.encode(decoded)
}

// Update asks whether the live object can be replaced. It follows rest.BeforeUpdate.
func (k *Kind) Update(live, object manifest.Object) (Answer, error) {
	// The store sets these, whatever the request says.
	for key, value := range map[string]any{
		"resourceVersion": "1", "creationTimestamp": "2000-01-01T00:00:00Z", "managedFields": nil, "generation": live.Get("metadata", "generation"),
	} {
		live, object = live.With(value, "metadata", key), object.With(value, "metadata", key)
	}
	old, _, err := k.decode(live)
	if err != nil {
		return Answer{}, err
	}
	decoded, answer, err := k.decode(object)
	if err != nil {
		return answer, err
	}
	if answer.Errors = allocateOnUpdate(k.ctx, decoded, old); len(answer.Errors) == 0 {
		k.strategy.PrepareForUpdate(k.ctx, decoded, old)
		answer.Errors = rest.ValidateUpdate(k.ctx, decoded, old, k.strategy)
	}
	return answer, nil
}

// typedCodec serves built-in kinds, whose strategies take the internal version of a Go type.
type typedCodec struct {
	gvk    schema.GroupVersionKind
	scheme *runtime.Scheme
}

func (c typedCodec) decode(object manifest.Object) (runtime.Object, []BadValue, error) {
	versioned, err := c.scheme.New(c.gvk)
	if err != nil {
		return nil, nil, err
	}
	d := decoder{path: make(manifest.Path, 0, 16)}
	d.decode(map[string]any(object), reflect.ValueOf(versioned).Elem())
	c.scheme.Default(versioned)
	internal, err := c.scheme.UnsafeConvertToVersion(versioned, runtime.InternalGroupVersioner)
	return internal, d.bad, err
}

func (c typedCodec) encode(internal runtime.Object) (manifest.Object, error) {
	versioned, err := c.scheme.UnsafeConvertToVersion(internal, c.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
}
