package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon/internal/text"
)

// Setting is a parameter of an algorithm, given as name=value after its name.
type Setting struct {
	Name string

	usual, least, most int64
	isTime             bool
	names              []string // of the first values, from 0
}

func timeSetting(name string, usual, least time.Duration) Setting {
	return Setting{name, int64(usual), int64(least), int64(time.Hour), true, nil}
}

func countSetting(name string, usual int64) Setting { return Setting{name, usual, 1, 1000, false, nil} }

// wordSetting is one of some words, usually the first.
func wordSetting(name string, words ...string) Setting {
	return Setting{Name: name, least: 1, names: words}
}

func (k kit) time(i int) time.Duration { return time.Duration(k.values[i]) }
func (k kit) count() int               { return int(k.values[0]) }

// String gives the setting with its usual value.
func (s Setting) String() string { return s.Name + "=" + s.show(s.usual) }

func (s Setting) show(value int64) string {
	if value < int64(len(s.names)) {
		return s.names[value]
	} else if s.isTime {
		return time.Duration(value).String()
	}
	return strconv.FormatInt(value, 10)
}

func (s Setting) parse(typed string) (int64, error) {
	if i := slices.Index(s.names, text.Fold(typed)); i >= 0 {
		return int64(i), nil
	} else if s.most == 0 {
		return 0, text.Unknown(s.Name, typed, s.names)
	}
	value, err := strconv.ParseInt(typed, 10, 64)
	if s.isTime {
		var d time.Duration
		d, err = time.ParseDuration(strings.ToLower(typed))
		value = int64(d)
	}
	if err != nil && s.names != nil {
		return 0, fmt.Errorf("%s cannot be %s. Give it a number, or %s", s.Name, text.Quote(typed), text.List(s.names, "or"))
	} else if err != nil || value < s.least || value > s.most {
		return 0, fmt.Errorf("%s cannot be %s. Give it a value from %s to %s, as in %v", s.Name, text.Quote(typed), s.show(s.least), s.show(s.most), s)
	}
	return value, nil
}
