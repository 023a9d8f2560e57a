package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson/keelson/pkg/manifest"
)

// Reasons why a value of the right JSON type does not decode.
var (
	ErrQuantity  = errors.New("must be a quantity such as 500m, 2, 128Mi or 1G")
	ErrBase64    = errors.New("must be base64 with padding")
	errTime      = errors.New("must be a time such as 2006-01-02T15:04:05Z")
	errMicroTime = errors.New("must be a time such as 2006-01-02T15:04:05.000000Z")
	errIntOrText = errors.New("must be a 32-bit integer or a string")
	errForm      = errors.New("does not have the form that this field takes")
	// ErrWraps is no refusal: an apply keeps the low 32 bits of such a number.
	ErrWraps = errors.New("does not fit in 32 bits, so the server stores another number")
)

// BadValue is a field that did not decode.
type BadValue struct {
	Path manifest.Path
	Err  error
}

// decoder fills Go types from JSON data, as runtime.DefaultUnstructuredConverter
// does. Unlike that, it visits only the fields that are set, says where a value
// is bad, and goes on. It passes over unknown fields and values of a wrong type,
// which the caller finds from the schema.
type decoder struct {
	path manifest.Path
	bad  []BadValue
}

func (d *decoder) fail(err error) { d.bad = append(d.bad, BadValue{slices.Clone(d.path), err}) }

func (d *decoder) child(step manifest.Step, value any, into reflect.Value) {
	d.path = append(d.path, step)
	d.decode(value, into)
	d.path = d.path[:len(d.path)-1]
}

func (d *decoder) decode(value any, into reflect.Value) {
	if value == nil {
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(value, into.Elem())
	case reflect.Struct:
		d.structure(value, into)
	case reflect.Map:
		d.mapping(value, into)
	case reflect.Slice:
		d.slice(value, into)
	default:
		d.scalar(value, into)
	}
}

// scalar takes 80 for "80" and the reverse, so that one wrong type does not set off other rules.
func (d *decoder) scalar(value any, into reflect.Value) {
	text, isText := value.(string)
	number, isInteger := value.(int64)
	switch {
	case into.Kind() == reflect.String && isInteger:
		into.SetString(strconv.FormatInt(number, 10))
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		into.SetBool(value == true || text == "true")
	case into.CanInt():
		if isText {
			number, _ = strconv.ParseInt(text, 10, 32)
		}
		if into.OverflowInt(number) {
			d.fail(ErrWraps)
		}
		into.SetInt(number)
	case into.CanFloat():
		fraction, _ := value.(float64)
		into.SetFloat(fraction + float64(number))
	}
}

func (d *decoder) slice(value any, into reflect.Value) {
	if text, isText := value.(string); isText && into.Type().Elem().Kind() == reflect.Uint8 {
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			d.fail(ErrBase64)
		}
		into.SetBytes(data)
	} else if items, isList := value.([]any); isList {
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.child(manifest.Step{Index: i, InList: true}, item, into.Index(i))
		}
	}
}

func (d *decoder) mapping(value any, into reflect.Value) {
	entries, _ := value.(map[string]any)
	into.Set(reflect.MakeMapWithSize(into.Type(), len(entries)))
	key, item := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	for name, entry := range entries {
		key.SetString(name)
		item.SetZero()
		d.child(manifest.Step{Key: name}, entry, item)
		into.SetMapIndex(key, item)
	}
}

func (d *decoder) structure(value any, into reflect.Value) {
	fields := fieldsOf(into.Type())
	if fields == nil {
		if err := decodeCustom(value, into.Addr().Interface().(json.Unmarshaler)); err != nil {
			d.fail(err)
		}
		return
	}
	entries, _ := value.(map[string]any)
	for name, entry := range entries {
		if index, ok := fields[name]; ok {
			d.child(manifest.Step{Key: name}, entry, into.FieldByIndex(index))
		}
	}
}

// decodeCustom gives its own errors, because those of the types quote the value.
func decodeCustom(value any, into json.Unmarshaler) error {
	if data, err := json.Marshal(value); err == nil && into.UnmarshalJSON(data) == nil {
		return nil
	}
	switch into.(type) {
	case *resource.Quantity:
		return ErrQuantity
	case *intstr.IntOrString:
		return errIntOrText
	case *metav1.Time:
		return errTime
	case *metav1.MicroTime:
		return errMicroTime
	}
	return errForm
}

var fieldIndices sync.Map // reflect.Type to the result of fieldsOf

// fieldsOf maps JSON names to a struct's fields. It gives nil for a type that decodes itself.
func fieldsOf(t reflect.Type) map[string][]int {
	if known, ok := fieldIndices.Load(t); ok {
		return known.(map[string][]int)
	}
	var fields map[string][]int
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		fields = map[string][]int{}
		for i := range t.NumField() {
			field := t.Field(i)
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				fields[name] = field.Index
			} else if field.Anonymous {
				for name, index := range fieldsOf(field.Type) {
					fields[name] = append([]int{i}, index...)
				}
			}
		}
	}
	fieldIndices.Store(t, fields)
	return fields
}
