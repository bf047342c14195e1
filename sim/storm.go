package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Workload is the requests of a storm.
type Workload struct {
	// Make is called so many times, with 0, 1, 2, …
	Requests int
	Make     func(i int)
	// Favour has the next request be one of a process, if that has any ready, and reports whether it has. Led needs it, and Ready.
	Favour func(at upon.ID) bool
	// Ready, if set, reports whether Make has anything to do now.
	Ready func() bool
	// Recovered, if set, is told of each recovery, and gives how many requests that adds.
	Recovered func(at upon.ID) int
	// Deep has most storms go in rounds, for faults that take several to show.
	Deep bool
	// Led has most storms go in reigns, for an algorithm that elects its leaders by timeouts.
	Led bool
	// Restless says that there is always a message on its way, so that a storm among many must not wait for a calm.
	Restless bool
	// Inputs has all the requests made first.
	Inputs bool
	// Phrases and Words are what liars make their lies of: the messages of an honest run of
	// the same requests, and the values that a request may have.
	Phrases []Phrase
	Words   []string
}

// Storm makes random moves, as unkind as the model allows, and among them the
// requests of a workload. It leaves the run [World.Fair], for
// [World.SettleWith] to finish.
//
// No one way of choosing finds every fault, so each storm first draws a temper:
// how it orders messages, how eager it is for each kind of move, and how many
// processes it crashes. It aims most crashes just after a step that had an effect.
func (w *World) Storm(r *rand.Rand, load Workload) error {
	s := storm{w: w, r: r, Workload: load}
	if w.config.Model.Lies {
		s.conspire()
	}
	for (s.Inputs || w.config.Model.LockStep) && s.made < s.Requests {
		s.request()
	}
	switch model := w.config.Model; {
	case model.LockStep:
		s.march()
	case model.Lies || s.Inputs:
		s.blow()
	case s.Deep && model.MaxDelay == 0 && !model.Recovery && model.Crashes.Of(w.config.N) > w.config.N/2 && s.chance(certain/8):
		s.chain()
	case s.Led && s.Favour != nil && s.Ready != nil && model.MaxDelay == 0 && s.chance(7*certain/8):
		s.playReigns()
	case !s.Led && s.goesInRounds():
		s.playRounds()
	default:
		s.blow()
	}
	s.abate()
	return w.err
}

func (s *storm) goesInRounds() bool {
	w := s.w
	switch {
	case w.config.Model.MaxDelay > 0 || s.Requests == 0:
		return false
	case s.Deep && w.detectors.used == Perfect:
		return s.chance(certain / 2)
	case s.Deep:
		return s.chance(7 * certain / 8)
	default:
		return w.detectors.used != 0 && s.chance(certain/8)
	}
}

// blow makes moves one by one, each drawn by the weights of a temper.
func (s *storm) blow() {
	w := s.w
	s.drawTemper()
	for ; w.err == nil && (s.length > 0 || s.made < s.Requests); s.length-- {
		before := w.moves
		if !s.move() {
			break
		}
		if s.crashes > 0 && w.last.move > before && w.last.move == w.moves &&
			(w.last.indicated || w.last.message < w.network.next()) && s.chance(s.aim) {
			s.crash(w.last.at)
		}
	}
}

// The kinds of move.
const (
	toReceive = iota
	toRequest
	toNotify
	toMislead
	toFire
	toCrash
	toRecover
	toSplit
	toLie
	moveKinds
)

// storm makes its moves through the World's own checks and ignores a refusal, so
// that it can do nothing that the model forbids.
type storm struct {
	w *World
	r *rand.Rand

	Workload
	made    int
	notices []notice // truthful ones, yet to be given
	key     int64    // of the last message received
	lasted  bool     // a partition has

	temper
	plot
}

func (s *storm) chance(p int) bool { return p > 0 && s.r.IntN(certain) < p }

func (s *storm) pick(values ...int) int { return values[s.r.IntN(len(values))] }

func (s *storm) anyone() upon.ID { return upon.ID(s.r.IntN(s.w.config.N)) }

// move makes one move, unless none is possible.
func (s *storm) move() bool {
	w := s.w
	m, key := w.courier.peek(w)
	enabled := s.enabled(m != nil)
	kind := toReceive
	if enabled != [moveKinds]bool{toReceive: true} || s.length <= 0 {
		if s.length <= 0 { // only the requests that are left
			enabled = [moveKinds]bool{toRequest: enabled[toRequest]}
		}
		if kind = s.choose(enabled, s.weights); kind == moveKinds {
			return false
		}
	}
	if kind == toReceive && s.escapes(m) {
		if s.made == s.Requests || !s.patient {
			s.crash(m.From)
			return true
		}
		kind = toRequest
	}
	switch kind {
	case toReceive:
		s.carry(m, key)
	case toRequest:
		s.request()
	case toNotify:
		s.notifyOne()
	case toMislead:
		s.mislead()
	case toFire:
		s.fire()
	case toCrash:
		s.crash(s.anyone())
	case toRecover:
		s.recoverOne()
	case toSplit:
		s.split()
	case toLie:
		s.lie()
	}
	return true
}

func (s *storm) enabled(receipt bool) [moveKinds]bool {
	w := s.w
	return [moveKinds]bool{
		toReceive: receipt,
		toRequest: s.made < s.Requests && (s.Ready == nil || s.Ready()),
		toNotify:  len(s.notices) > 0,
		toMislead: w.detectors.used&^(Perfect|Quasi) != 0,
		toFire:    w.nextAlarm() != nil,
		toCrash:   s.crashes > 0,
		toRecover: w.config.Model.Recovery && w.down != upon.Group{},
		toSplit:   s.weights[toSplit] > 0,
		toLie:     len(s.lies) > 0,
	}
}

// choose draws a kind of move by weight, or gives moveKinds if there is none.
func (s *storm) choose(enabled [moveKinds]bool, weights [moveKinds]int) (kind int) {
	var upTo [moveKinds]int
	total := 0
	for kind, on := range enabled {
		if on {
			total += weights[kind]
		}
		upTo[kind] = total
	}
	if total == 0 {
		return moveKinds
	}
	for drawn := s.r.IntN(total); drawn >= upTo[kind]; {
		kind++
	}
	return kind
}

func (s *storm) request() {
	s.made++
	s.Make(s.made - 1)
}

// carry receives, loses or duplicates the next message.
func (s *storm) carry(m *Message, key int64) {
	w := s.w
	if wait := time.Duration(key) - w.now; w.config.Model.MaxDelay > 0 && wait > 0 {
		if p := w.nextAlarm(); p != nil && p.alarm > w.now {
			wait = min(wait, p.alarm-w.now) // so that a crash may follow the timeout
		}
		if s.loss > 0 && w.lossy(m) && s.chance(s.loss) {
			w.lose(m, false)
		} else {
			_ = w.Wait(wait)
		}
		return
	}
	switch s.key = key; {
	case s.loss > 0 && w.lossy(m) && s.chance(s.loss):
		w.lose(m, false)
	case w.config.Model.Links == FairLossLinks && s.chance(s.repeat):
		_ = w.Duplicate(m.Number)
	default:
		w.receive(m, false)
		_ = w.follow(w.last.message)
	}
}

func (s *storm) notifyOne() {
	i := s.r.IntN(len(s.notices))
	n := s.notices[i]
	s.notices = slices.Delete(s.notices, i, i+1)
	s.notify(n)
}

func (s *storm) notify(n notice) {
	if cause, _ := s.w.objection(n); cause == "" && !s.w.down.Has(n.at) {
		_ = s.w.notify(n, false)
	}
}

// mislead has an oracle say whatever it may, true or not.
func (s *storm) mislead() {
	n := notice{kind: trace.Suspect, at: s.anyone(), peer: s.anyone()}
	switch v := &s.w.processes[n.at].view; {
	case v.used&Omega != 0 && (v.used&suspectors == 0 || s.chance(certain/2)):
		if n.kind = trace.Trust; s.chance(certain / 2) {
			n.peer = n.at // rival leaders do the most harm
		}
	case v.suspected.Has(n.peer):
		n.kind = trace.Restore
	default:
		n.forGood = s.w.detectors.used&sparesAllInTime == 0 && s.chance(certain/4)
	}
	s.notify(n)
}

// fire lets a timer go off early. It leaves alone one that has backed off far, for
// which a settling run would then have to wait too long.
func (s *storm) fire() {
	w := s.w
	if w.config.Model.MaxDelay > 0 {
		if m, _ := w.courier.peek(w); m == nil && w.nextAlarm().alarm > w.now {
			_ = w.Wait(w.nextAlarm().alarm - w.now)
		}
		return
	}
	p := &w.processes[s.anyone()]
	if p.alarm == never {
		p = w.nextAlarm()
	}
	times, slowest := 1, 64*w.shortest
	if last := &w.processes[w.last.at]; s.stall > 0 && last.alarm != never && s.chance(certain/2) {
		p, times, slowest, s.stall = last, s.stall, max(slowest, time.Hour), 0
	}
	// A stall is for an algorithm that counts on something to arrive within so many
	// timeouts. It ends at an indication, which a crash may then follow.
	for i := 0; i < times && w.err == nil && p.alarm != never && (i == 0 || !w.last.indicated); i++ {
		if t, _ := p.host.NextTimer(); p.timeouts >= 3 && t.Delay > slowest {
			break
		}
		_ = w.Timeout(p.id)
	}
	if times > 1 && w.config.Model.Links == FairLossLinks && s.chance(3*certain/4) {
		for m := range w.network.from(0) {
			if m.From == p.id {
				w.lose(m, false)
			}
		}
	}
}

func (s *storm) crash(victim upon.ID) {
	w, model := s.w, s.w.config.Model
	if w.down.Has(victim) || model.Immune.Has(victim) {
		return
	}
	s.crashes--
	switch {
	case model.Lies && s.chance(3*certain/4):
		s.turn(victim)
	case model.Omissions && s.chance(certain/2):
		_ = w.Omit(victim)
	case model.Recovery && w.silenceable(victim) && s.chance(certain/4):
		_ = w.CrashSilently(victim)
	default:
		if w.Crash(victim) == nil {
			odds, favoured := s.drawLoss()
			s.loseLastWords(victim, odds, favoured)
		}
	}
	s.announce(victim)
}

// announce gets ready the truthful notices of a crash.
func (s *storm) announce(victim upon.ID) {
	w := s.w
	for at := range upon.ID(w.config.N) {
		used := w.processes[at].view.used
		if used&Perfect != 0 {
			s.notices = append(s.notices, notice{kind: trace.Detect, at: at, peer: victim})
		}
		if used&suspectors != 0 && (used&stronglyComplete != 0 || s.chance(certain/4)) {
			s.notices = append(s.notices, notice{kind: trace.Suspect, at: at, peer: victim})
		}
	}
}

// loseLastWords loses some of what a crashed process has in flight. It goes from the
// newest back, so that on a FIFO link it can stop at the first that it spares.
func (s *storm) loseLastWords(victim upon.ID, odds int, favoured upon.ID) {
	w, net := s.w, &s.w.network
	var spared upon.Group
	for number := w.Sent(); number >= net.base+net.head; number-- {
		switch m := net.get(number); {
		case m == nil || m.From != victim || m.To == favoured || spared.Has(m.To):
		case s.chance(odds):
			w.lose(m, false)
		case w.config.Model.Links == FIFOLinks:
			spared.Add(m.To)
		}
	}
}

func (s *storm) recoverOne() {
	down := slices.Collect(s.w.down.All())
	s.revive(down[s.r.IntN(len(down))])
}

func (s *storm) revive(at upon.ID) {
	how := ""
	if s.w.config.Model.Amnesia && s.chance(certain/2) {
		how = trace.Blank
	}
	if s.w.recover(at, how) == nil && s.Recovered != nil {
		s.Requests += s.Recovered(at)
	}
	s.w.courier.release()
}

// split heals the network, or cuts it in two and may, once, let each side run its timers.
func (s *storm) split() {
	w := s.w
	if w.network.sides != nil {
		_ = w.Heal()
		w.courier.release()
		return
	}
	var sides [2][]upon.ID
	for id := range upon.ID(w.config.N) {
		side := s.r.IntN(2)
		sides[side] = append(sides[side], id)
	}
	partition := w.Partition
	if s.Led && s.chance(certain/2) { // a leader that is heard but deaf, or the reverse
		partition = w.PartitionOneWay
	}
	if sides[0] == nil || sides[1] == nil || partition(sides[:]...) != nil || s.lasted || s.chance(certain/2) {
		return
	}
	s.lasted = true
	for left := s.pick(2, 2, 8, fairLull) * w.config.N * w.config.N; left > 0 && w.err == nil; left-- {
		if m, key := w.courier.peek(w); m != nil {
			s.carry(m, key)
		} else if p := w.nextAlarm(); p != nil {
			s.fire()
		}
	}
}

// abate ends what the model does not let last.
func (s *storm) abate() {
	w := s.w
	if w.network.sides != nil {
		_ = w.Heal()
	}
	for w.err == nil && w.config.Model.Recovery && w.down != (upon.Group{}) && (!w.Fair() || s.chance(certain/2)) {
		s.recoverOne()
	}
	for w.err == nil && s.made < s.Requests {
		s.request()
	}
	for w.err == nil && len(s.lies) > 0 && s.chance(certain-certain/64) {
		s.lie()
	}
}
