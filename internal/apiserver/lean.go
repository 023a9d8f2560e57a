package apiserver

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// leanValidator spares the schema validator, which is slow for each value that
// it visits, the fields that have nothing but a type. The caller checks those.
type leanValidator struct {
	validation.SchemaValidator
	lean validation.SchemaValidator
}

func newLeanValidator(schema *apiextensions.JSONSchemaProps, minor int) (validation.SchemaValidator, error) {
	// A server accepts the formats of the release before it, so that it can be rolled back.
	formats := version.MajorMinor(1, uint(minor-1))
	full, _, err := validation.NewSchemaValidatorForVersion(schema, formats)
	if err != nil {
		return nil, err
	}
	trimmed, _ := withoutPlainFields(*schema)
	lean, _, err := validation.NewSchemaValidatorForVersion(trimmed, formats)
	return leanValidator{full, lean}, err
}

func (v leanValidator) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	if hasNull(value) { // the caller's check of types lets null pass
		return v.SchemaValidator.Validate(value, options...)
	}
	return v.lean.Validate(value, options...)
}

func hasNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if hasNull(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasNull)
	}
	return value == nil
}

// withoutPlainFields also reports whether what is left asks the schema validator for more than a type.
func withoutPlainFields(s apiextensions.JSONSchemaProps) (_ *apiextensions.JSONSchemaProps, constrains bool) {
	if s.AdditionalProperties != nil && len(s.Properties) > 0 {
		return &s, true // a field that was left out would count as an additional one
	}
	s.Properties = maps.Clone(s.Properties)
	for name, property := range s.Properties {
		if trimmed, keep := withoutPlainFields(property); keep {
			s.Properties[name] = *trimmed
		} else {
			delete(s.Properties, name)
		}
	}
	if len(s.Properties) == 0 {
		s.Properties = nil
	}
	if items := s.Items; items != nil && items.Schema != nil {
		s.Items = nil
		if trimmed, keep := withoutPlainFields(*items.Schema); keep {
			s.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: trimmed}
		}
	}
	if others := s.AdditionalProperties; others != nil && others.Schema != nil {
		s.AdditionalProperties = nil
		if trimmed, keep := withoutPlainFields(*others.Schema); keep {
			s.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: trimmed}
		}
	}
	plain := apiextensions.JSONSchemaProps{
		Type: s.Type, Nullable: s.Nullable, Default: s.Default, Description: s.Description, XValidations: s.XValidations,
		XListType: s.XListType, XListMapKeys: s.XListMapKeys, XMapType: s.XMapType, XPreserveUnknownFields: s.XPreserveUnknownFields,
	}
	return &s, !reflect.DeepEqual(s, plain)
}
