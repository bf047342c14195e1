package wire_test

import (
	"bytes"
	"math"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/internal/wire"
)

func TestMain(m *testing.M) { seeded.Main(m) }

type (
	envelope struct {
		ID   upon.MessageID
		Body any
	}
	Inner          struct{ Depth int8 }
	generic[V any] struct{ Value V }
	plain          struct {
		Inner
		Text    string
		Bytes   []byte
		Numbers map[upon.ID][]uint64
		Maybe   *float64
		Twice   **bool
		List    *[]int
		Pair    [2]generic[int16]
	}
	holder struct {
		All    []any
		ByName map[string]any
		Next   *holder
	}
	scoped struct {
		Body any `wire:"late"`
	}
	rare   struct{ N int }
	oneWay int
)

func (oneWay) MarshalBinary() ([]byte, error) { return nil, nil }

func decoder(t require.TestingT) *wire.Decoder {
	var d wire.Decoder
	require.NoError(t, d.Add(upon.NewHost(upon.HostConfig{}).Types(0)...))
	for _, m := range []any{envelope{}, plain{}, &plain{}, holder{}, scoped{}, generic[string]{}, generic[any]{}, clock.Vector{}, netip.Addr{}, generic[*time.Time]{}} {
		require.NoError(t, d.Add(reflect.TypeOf(m)))
	}
	return &d
}

func messages(depth int) *rapid.Generator[any] {
	leaves := rapid.OneOf(rapid.Just[any](nil), rapid.Int().AsAny(), rapid.Uint8().AsAny(), rapid.Float32().AsAny(), rapid.String().AsAny(),
		rapid.Make[plain]().AsAny(), rapid.Make[*plain]().AsAny(), rapid.Make[generic[string]]().AsAny())
	if depth == 0 {
		return leaves
	}
	inner := messages(depth - 1)
	return rapid.OneOf(leaves, rapid.Custom(func(t *rapid.T) any {
		switch body := inner.Draw(t, "body"); rapid.IntRange(0, 3).Draw(t, "kind") {
		case 0:
			return envelope{upon.MessageID{Origin: 2, Seq: 300}, body}
		case 1:
			return generic[any]{body}
		case 2:
			return scoped{body}
		default:
			return holder{rapid.SliceOfN(inner, 0, 3).Draw(t, "all"), rapid.MapOfN(rapid.String(), inner, 0, 3).Draw(t, "map"), &holder{All: []any{body}}}
		}
	}))
}

var samples = []any{
	"\xff not UTF-8", math.Inf(-1), []byte{}, []byte(nil), []int(nil), map[string]int{}, struct{}{}, upon.GroupOf(0, 70), upon.ID(-1), time.Hour,
	time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC), netip.MustParseAddr("::1"), clock.Vector{}.Tick(3), plain{List: new([]int(nil)), Twice: new((*bool)(nil))},
	generic[*time.Time]{&time.Time{}}, envelope{Body: scoped{holder{All: []any{1, int64(1), nil, generic[any]{"a"}}, ByName: map[string]any{"b": 2.0, "a": &plain{}}}}},
}

func roundTrip(t require.TestingT, d *wire.Decoder, m any) {
	before, _ := value.Copy(m)
	encoded, flaw := new(wire.Encoder).Message(m)
	require.Nil(t, flaw)
	got, err := d.Message(encoded)
	require.NoError(t, err)
	clear(encoded)
	require.Equal(t, m, got)
	require.Equal(t, before, m, "encoding changes nothing")
}

func TestAMessageComesBackWithAllItsTypes(t *testing.T) {
	d := decoder(t)
	for _, m := range samples {
		roundTrip(t, d, m)
	}
	generator := messages(3)
	rapid.Check(t, func(t *rapid.T) { roundTrip(t, d, generator.Draw(t, "message")) })
}

func TestWhatACodecWouldDropIsRefusedByName(t *testing.T) {
	type (
		private struct{ A, b int }
		tagged  struct {
			Skipped int `json:"-"`
		}
		shadow struct {
			Inner
			Depth int
		}
		left    struct{ Inner }
		right   struct{ Inner }
		diamond struct {
			left
			right
		}
		sparing struct {
			List []int `json:",omitempty"`
		}
		pointed struct{ *Inner }
	)
	cycle := &holder{}
	cycle.Next = cycle
	for want, m := range map[string]any{
		"field b of wire_test.private": envelope{Body: []any{private{1, 2}}}, "field Skipped": tagged{}, "called Depth": shadow{},
		"func()": envelope{Body: func() {}}, "keys are addresses or interfaces": map[any]int{1: 1}, "itself": cycle,
		"two fields of wire_test.diamond": diamond{}, "field List": sparing{}, "embedded pointer": pointed{}, "uintptr": uintptr(1),
		"only one of MarshalBinary": generic[oneWay]{}, "NaN": map[float64]int{math.NaN(): 1}, "out of range": time.Unix(1<<40, 0),
	} {
		_, flaw := new(wire.Encoder).Message(m)
		require.NotNil(t, flaw, want)
		assert.Contains(t, flaw.What, want)
	}
}

func TestAnUnknownTypeIsRefusedUnlessItsFieldMayWait(t *testing.T) {
	var e wire.Encoder
	d := decoder(t)
	encoded, _ := e.Message(generic[any]{envelope{Body: rare{1}}})
	_, err := d.Message(encoded)
	assert.ErrorContains(t, err, "field Body of wire_test.envelope holds a type")

	encoded, _ = e.Message(scoped{rare{1}})
	encoded = bytes.Clone(encoded)
	waiting, err := d.Message(encoded)
	require.NoError(t, err)
	relayed, _ := e.Message(waiting)
	assert.Equal(t, encoded, relayed)
	require.NoError(t, d.Add(reflect.TypeFor[rare]()))
	body, err := waiting.(scoped).Body.(value.Late).Decode()
	require.NoError(t, err)
	assert.Equal(t, rare{1}, body)
}

func TestAVariableMayGainAFieldButNotLoseOne(t *testing.T) {
	type wider struct{ M, N int }
	var e wire.Encoder
	encoded, _ := e.Variable(&rare{7})
	got := wider{M: 1}
	require.NoError(t, decoder(t).Variable(encoded, &got))
	assert.Equal(t, wider{N: 7}, got)
	encoded, _ = e.Variable(&got)
	assert.ErrorContains(t, decoder(t).Variable(encoded, &rare{}), "unknown field")
}

// FuzzDecode wants no panic, and that whatever is accepted can be sent on.
func FuzzDecode(f *testing.F) {
	d := decoder(f)
	for _, m := range samples {
		encoded, _ := new(wire.Encoder).Message(m)
		f.Add(encoded)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		_ = d.Variable(input, &holder{})
		if m, err := d.Message(input); err == nil {
			encoded, flaw := new(wire.Encoder).Message(m)
			require.Nil(t, flaw)
			again, err := d.Message(encoded)
			require.NoError(t, err)
			require.IsType(t, m, again)
		}
	})
}
