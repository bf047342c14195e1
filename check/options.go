package check

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// The defaults of a check.
const (
	DefaultSchedules = 6000
	DeepSchedules    = 20_000 // for a [spec.Spec] that is Deep
	LedSchedules     = 10_000 // for one that is Led, whose runs are long
	DefaultSeed      = 1
	DefaultLargest   = 7 // processes; the smallest system has one
)

// Option changes a check.
type Option func(*settings)

type settings struct {
	seed        *uint64
	schedules   int
	least, most int
	sized       bool // by the user
	names       []string
	failFast    bool
	unshrunk    bool
	budget      int
	timeout     time.Duration
	progress    func(done, total int)
	layers      bool
	limits
}

// Seed fixes the seed. Without it, the seed is UPON_SEED if that is set, or else 1.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = &seed } }

// Schedules sets the number of random runs.
func Schedules(n int) Option { return func(s *settings) { s.schedules = n } }

// Processes sets the sizes of the systems that are tried, up to 100.
func Processes(least, most int) Option {
	return func(s *settings) { s.least, s.most, s.sized = least, most, true }
}

// Properties judges only these, each given by code or name. They may be properties
// that the specification knows of without promising them.
func Properties(names ...string) Option {
	return func(s *settings) { s.names = append(s.names, names...) }
}

// FailFast stops at the first violation, which leaves the other properties inconclusive. A check of
// a [spec.Spec] that is Led always does: once a log has forked, most of its properties fall for that one cause.
func FailFast() Option { return func(s *settings) { s.failFast = true } }

// Unshrunk shows a failing run as it was found. That is much quicker, where only the verdict matters.
func Unshrunk() Option { return func(s *settings) { s.unshrunk = true } }

// Budget sets the most moves and messages of one run. The default grows with the
// size of the run: see [scenario.Limits].
func Budget(n int) Option { return func(s *settings) { s.budget = n } }

// StepTimeout sets how long a step may last, doing nothing that can be counted,
// before its handler is taken never to return. The default is five seconds.
func StepTimeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// Progress has report called after each schedule, from another goroutine. An exhaustive search
// calls it now and then with its number of states, and a total of zero.
func Progress(report func(done, total int)) Option { return func(s *settings) { s.progress = report } }

// Layers adds to the picture of a run the indications between its modules.
func Layers() Option { return func(s *settings) { s.layers = true } }

func configure(stack *scenario.Stack, options []Option) (*settings, error) {
	s := &settings{schedules: DefaultSchedules, least: 1, most: DefaultLargest, timeout: 5 * time.Second, limits: defaultLimits()}
	if stack.Led {
		s.schedules, s.failFast = LedSchedules, true
	} else if stack.Deep {
		s.schedules = DeepSchedules
	}
	for _, option := range options {
		option(s)
	}
	switch {
	case s.schedules < 1:
		return nil, fmt.Errorf("a check needs at least one schedule, not %d", s.schedules)
	case s.least < 1 || s.most < s.least || s.most > scenario.MaxProcesses:
		return nil, fmt.Errorf("a checked system has 1 to %d processes, not %s", scenario.MaxProcesses, sizes(s.least, s.most))
	case s.budget < 0 || s.timeout <= 0:
		return nil, fmt.Errorf("a budget of %d and a step timeout of %v leave no room for a run", s.budget, s.timeout)
	}
	return s, nil
}

// config is that of a script, with the budget that the user chose.
func (s *settings) config(script *scenario.Script) sim.Config {
	c := script.Config()
	c.Budget = cmp.Or(s.budget, c.Budget)
	return c
}

func sizes(least, most int) string {
	if least == most {
		return strconv.Itoa(least)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

// SeedOf gives the seed that a check with some options would have.
func SeedOf(options ...Option) (uint64, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	return s.chosenSeed()
}

func (s *settings) chosenSeed() (uint64, error) {
	typed := strings.TrimSpace(os.Getenv("UPON_SEED"))
	switch {
	case s.seed != nil:
		return *s.seed, nil
	case typed == "":
		return DefaultSeed, nil
	}
	seed, err := strconv.ParseUint(typed, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("UPON_SEED is %s. Set it to a whole number from 0 to 2^64-1, or unset it", text.Quote(typed))
	}
	return seed, nil
}
