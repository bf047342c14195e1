package spec

import "github.com/upon/upon"

// Reply is how a trace has what [Call.Answer] gives.
type Reply struct {
	To    int // the [Event.Number] of the request
	Value any
}

// Show leaves out the number.
func (r Reply) Show(func(upon.ID) string) any { return r.Value }

// Carry sets what an indication carries, from what its trace has.
func (e *Event) Carry(value any) {
	if e.Value = value; value != nil {
		if r, isReply := value.(Reply); isReply {
			e.Value, e.Number, e.Answers = r.Value, r.To, true
		}
	}
}

// Operation is a request, with the answers to it.
type Operation struct {
	Request Event
	Answers []Event
	// Orphaned says that its process has crashed since the request.
	Orphaned bool
}

// Waits reports whether it has no answer, and may yet get one.
func (o Operation) Waits() bool { return o.Answers == nil && !o.Orphaned }

// Operations gives one for each request among some events, in order.
func Operations(events []Event) (all []Operation) {
	open := map[upon.ID][]int{} // where those of each process's present life are
	for _, e := range events {
		switch mine := open[e.At]; {
		case e.Verb == Crashes:
			for _, i := range mine {
				all[i].Orphaned = true
			}
			delete(open, e.At)
		case e.Answers && len(mine) > 0:
			if i := e.Number - all[mine[0]].Request.Number; i >= 0 && i < len(mine) {
				all[mine[i]].Answers = append(all[mine[i]].Answers, e)
			}
		case e.Number > 0 && !e.Answers:
			open[e.At], all = append(mine, len(all)), append(all, Operation{Request: e})
		}
	}
	return all
}

// Latest gives the last request among some events that is of some sort, with its first answer.
func Latest(events []Event, sort func(request Event) bool) (o Operation, found bool) {
	start := len(events) - 1
	for start >= 0 && (events[start].Number == 0 || events[start].Answers || !sort(events[start])) {
		start--
	}
	if start < 0 {
		return o, false
	}
	o.Request = events[start]
	for i := start + 1; i < len(events) && o.Waits(); i++ {
		if e := &events[i]; e.At == o.Request.At && e.Answers && e.Number == o.Request.Number {
			o.Answers = events[i : i+1 : i+1]
		} else if e.At == o.Request.At {
			o.Orphaned = e.Verb == Crashes
		}
	}
	return o, true
}

// Unanswered is the violation of a request that still waits, or nil if none does. It passes over those that are excused, if that is set.
func (h *History) Unanswered(excused func(request Event) bool) *Violation {
	for _, o := range Operations(h.Events) {
		if r := o.Request; o.Waits() && (excused == nil || !excused(r)) {
			return h.Violation("%s stays up, and never gets an answer to the request in which it %s.", r.At, r.Verb).At(r, "never answered")
		}
	}
	return nil
}
