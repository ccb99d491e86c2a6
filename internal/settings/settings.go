// Package settings is the one way in which named settings reach a struct: from TOML, JSON, flags or a plugin.
// A field's json tag names its setting, and its help tag explains it.
package settings

import (
	"reflect"
	"strings"
)

// Field describes one setting.
type Field struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Default any    `json:"default"`
	Help    string `json:"help"`
}

// Describe lists the settings of a struct, with its values as the defaults. Those of a nested struct are
// named "outer.inner".
func Describe(defaults any) []Field {
	var fields []Field
	each(reflect.ValueOf(defaults), func(name string, field reflect.StructField, value reflect.Value) {
		if value.Kind() != reflect.Struct {
			fields = append(fields, Field{name, typeName(field.Type), value.Interface(), field.Tag.Get("help")})
			return
		}
		for _, inner := range Describe(value.Interface()) {
			inner.Name = name + "." + inner.Name
			fields = append(fields, inner)
		}
	})
	return fields
}

// each visits the settings of a struct, those of embedded structs included.
func each(v reflect.Value, visit func(name string, field reflect.StructField, value reflect.Value)) {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return
	}
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-" || !field.IsExported():
		case field.Anonymous && name == "":
			each(value, visit)
		case name == "":
			visit(field.Name, field, value)
		default:
			visit(name, field, value)
		}
	}
}

func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "list of " + typeName(t.Elem())
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		return "table"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	}
	return t.Kind().String()
}
