package value

import "reflect"

// Size is about the most bytes that a wire takes for a value. It stops counting once they are over a limit.
func Size(v any, limit int) int {
	left := limit
	measure(reflect.ValueOf(v), &left, 0)
	return limit - left
}

func measure(v reflect.Value, left *int, depth int) {
	const head = 9
	if *left -= head; *left < 0 || depth > MaxDepth {
		return
	}
	switch v.Kind() {
	case reflect.String:
		*left -= v.Len()
	case reflect.Pointer, reflect.Interface:
		measure(v.Elem(), left, depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			*left -= len(v.Type().Field(i).Name)
			measure(v.Field(i), left, depth+1)
		}
	case reflect.Slice, reflect.Array:
		if element := v.Type().Elem(); element.Kind() == reflect.Uint8 {
			*left -= v.Len()
			return
		}
		for i := 0; i < v.Len() && *left >= 0; i++ {
			measure(v.Index(i), left, depth+1)
		}
	case reflect.Map:
		for entry := v.MapRange(); *left >= 0 && entry.Next(); {
			measure(entry.Key(), left, depth+1)
			measure(entry.Value(), left, depth+1)
		}
	}
}
