package check

import (
	"fmt"
	"slices"

	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

// repeat runs again the job that the stage has just done, and says how the two runs
// differ, if they do.
func (r *runner) repeat(schedule int, j job) string {
	first := r.stage.Trace()
	first.Events = slices.Clone(first.Events)
	stage, _ := r.run(schedule, j) // it had no error the first time
	second := stage.Trace().Events
	cause := 0
	for i := range max(len(first.Events), len(second)) {
		if i < len(first.Events) && i < len(second) && alike(first.Names, first.Events[i], second[i]) {
			if !second[i].Kind.IsEffect() {
				cause = i
			}
			continue
		}
		how := "the process set different timers, or left different state"
		if once, again := deed(first.Names, first.Events, i), deed(first.Names, second, i); once != again {
			how = fmt.Sprintf("the process once %s, and once %s", once, again)
		}
		return fmt.Sprintf("The same moves gave two different runs. In the step \"%s\", %s. "+
			"The verdict is sound, for it rests on runs that did happen, but a failure may not repeat. "+
			"The usual cause is a range over a Go map: use upon.Map, upon.Set or upon.Group, or sort the keys. "+
			"The others are math/rand, time.Now, a goroutine and a global variable: use Process.Choose and Process.Now.",
			first.Names.Say(second[cause]), how)
	}
	return ""
}

func alike(names trace.Names, a, b trace.Event) bool {
	x, y := a.Value, b.Value
	a.Value, b.Value = nil, nil
	return a == b && (value.Equal(x, y) || names.Show(x) == names.Show(y))
}

func deed(names trace.Names, events []trace.Event, i int) string {
	if i >= len(events) || !events[i].Kind.IsEffect() {
		return "does no more"
	}
	return names.Say(events[i])
}
