package linktest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/link"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/sim"
)

var lossy = sim.FailSilent.WithLinks(sim.FairLossLinks)

func bare(_ *upon.Process, net upon.Network) upon.Network { return net }

func TestTheSimulatorsLinksAreWhatTheySay(t *testing.T) {
	check.Random(t, linktest.FairLoss, lossy, bare, check.Schedules(1500))
	check.Random(t, linktest.Perfect, sim.FailSilent, bare, check.Schedules(1500))
	check.Random(t, linktest.FIFO, sim.FailSilent.WithLinks(sim.FIFOLinks), bare, check.Schedules(1500))
}

// tiring passes on only its first fifty messages.
type tiring struct {
	upon.Network
	sent int
}

func (l *tiring) Send(to upon.ID, m any) {
	if l.sent++; l.sent <= 50 {
		l.Network.Send(to, m)
	}
}

func TestEachLinkFallsShortOfTheNextAtLength(t *testing.T) {
	seeded.AtLength(t)
	stubborn := func(p *upon.Process, net upon.Network) upon.Network { return link.NewStubborn(p, net, time.Second) }
	tired := func(_ *upon.Process, net upon.Network) upon.Network { return &tiring{Network: net} }
	for _, c := range []struct {
		spec     spec.Spec[upon.Network]
		model    sim.Model
		build    func(*upon.Process, upon.Network) upon.Network
		property string
	}{
		{linktest.FairLoss, lossy, tired, "FL1"},
		{linktest.FairLoss, lossy, stubborn, "FL2"},
		{linktest.Stubborn, sim.FailSilent, bare, "SL1"},
		{linktest.Perfect, lossy, bare, "PL1"},
		{linktest.Perfect, lossy, bare, "PL2"},
		{linktest.FIFO, sim.FailSilent, bare, "FIFO"},
	} {
		report, err := check.RandomReport(c.spec, c.model, c.build, check.Properties(c.property))
		require.NoError(t, err)
		require.Equal(t, check.Violated, report.Verdict, c.property)
		assert.True(t, report.Counterexamples()[0].Replays, c.property)
	}
}
