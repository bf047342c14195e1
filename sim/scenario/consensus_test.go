package scenario_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

func TestABadLineAboutConsensusGetsAMend(t *testing.T) {
	for lines, want := range map[string]string{
		"role proposer P1; role aceptor a1":                         "f.upon:3: there is no role \"aceptor\". Did you mean acceptor?",
		"role proposer P1; P1 proposes a":                           `f.upon:2: nobody has the role acceptor. Add a line "role acceptor ..."`,
		"processes 3; P1 proposes a; P1 proposes b":                 "f.upon:4: P1 proposes only once",
		"processes 3; P1 crashes; P1 recovers blank":                `Add "allow amnesia"`,
		"processes 3; allow amnesai":                                "Did you mean amnesia?",
		"processes 3; settle in bursts every soon":                  "f.upon:3:",
		"processes 3; P1 proposes a; expect P1 acceptor.v-vall = ⊥": "Did you mean vVal?",
	} {
		script, err := scenario.Parse("f.upon", strings.NewReader("algorithm paxos\n"+strings.ReplaceAll(lines, "; ", "\n")), catalog.Stack)
		if err == nil {
			_, err = check.Play(script)
		}
		assert.ErrorContains(t, err, want)
	}
}
