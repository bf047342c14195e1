package main

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/measure/planted"
	"github.com/upon/upon/internal/measure/right"
	"github.com/upon/upon/sim/scenario"
)

func search(stack *scenario.Stack, s planted.Search, options []check.Option) (*outcome, error) {
	if s.Roles != "" {
		var err error
		if s.Processes, s.Requests, err = catalog.Cast(stack, strings.Split(s.Roles, ",")); err != nil {
			return nil, err
		}
		options = append(options, check.Symmetric(stack.Cast["acceptor"]))
	}
	for _, o := range []struct {
		given  bool
		option check.Option
	}{
		{s.Processes > 0, check.Processes(s.Processes, s.Processes)}, {s.Depth > 0, check.Depth(s.Depth)}, {s.Sends > 0, check.Sends(s.Sends)},
		{s.Only != 0, check.Without(^s.Only)}, {s.Requests != nil, check.Requests(s.Requests...)},
	} {
		if o.given {
			options = append(options, o.option)
		}
	}
	start := time.Now()
	report, err := check.Explore(stack, options...)
	if err != nil {
		return nil, err
	}
	took := time.Since(start).Round(10 * time.Millisecond)
	o := outcomeOf(report, true)
	o.Took = took
	return &o, nil
}

// searched demands of a search what sampled does of each seed.
func searched(f planted.Fault, o *outcome) row {
	switch {
	case o == nil:
		return row{text: fmt.Sprintf(searchFormat, "("+f.Search.Beyond+")", "", "")}
	case o.By == "":
		return row{fmt.Sprintf(searchFormat, "missed", o.Took, ""), fmt.Errorf("%s is missed by an exhaustive search", f.ID())}
	}
	by := o.By
	if !reflect.DeepEqual(f.Search, planted.Search{}) {
		by += ", set bounds"
	}
	return row{fmt.Sprintf(searchFormat, by, o.Took, o.Lines), o.flaw(f, "an exhaustive search")}
}

// vindicate demands that a search pass a right solution.
func vindicate(s right.Solution) row {
	stack, err := s.Bind()
	if err != nil {
		return row{err: err}
	}
	start := time.Now()
	report, err := check.Explore(stack)
	if err != nil {
		return row{err: err}
	} else if report.Verdict != check.Holds {
		err = fmt.Errorf("%s is right, but:\n%v", s.Name, report)
	}
	verdict := string(report.Verdict)
	if report.Search.Hidden != "" {
		verdict += ", by history"
	}
	return row{fmt.Sprintf(searchFormat, verdict, time.Since(start).Round(10*time.Millisecond), ""), err}
}
