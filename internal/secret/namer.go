package secret

import (
	"maps"
	"strconv"
	"strings"
)

// Namer chooses the variables that stand for secrets. Two different secrets never share one,
// and a place keeps its variable from run to run.
type Namer struct {
	assigned map[string]string // place → variable
	taken    map[string]bool
	values   map[string]string // variable → the secret it stands for in this run
	ignored  *IgnoreList
}

// NewNamer starts from the variable that each place was given earlier.
func NewNamer(earlier map[string]string) *Namer {
	n := &Namer{assigned: map[string]string{}, taken: map[string]bool{}, values: map[string]string{}}
	maps.Copy(n.assigned, earlier)
	for _, variable := range earlier {
		n.taken[variable] = true
	}
	return n
}

// Ignoring makes Scrub leave the values on a list as they are. It returns n.
func (n *Namer) Ignoring(list *IgnoreList) *Namer {
	n.ignored = list
	return n
}

// Assigned maps each place, earlier ones included, to its variable.
func (n *Namer) Assigned() map[string]string { return n.assigned }

// Value returns the secret that a variable stands for in this run. It must never be shown.
func (n *Namer) Value(variable string) string { return n.values[variable] }

// name returns the variable for a secret: wanted if that is free, else one that starts with owner.
func (n *Namer) name(place, value, owner, wanted string) string {
	variable, settled := n.assigned[place]
	if known, used := n.values[variable]; !settled || used && known != value {
		variable = wanted
		base := VariableName(owner, wanted)
		for count := 1; n.taken[variable] && n.values[variable] != value; count++ {
			if variable = base; count > 1 {
				variable += "_" + strconv.Itoa(count)
			}
		}
	}
	n.assigned[place], n.taken[variable], n.values[variable] = variable, true, value
	return variable
}

// VariableName joins a server's name and what it calls a credential, as in GITHUB_API_KEY.
func VariableName(owner, name string) string {
	spell := func(text string) string { return strings.ToUpper(strings.Join(nameWords(text), "_")) }
	owner, name = strings.ToUpper(strings.Join(nameWords(strings.ToLower(owner)+"_x"), "_")), strings.TrimPrefix(spell(name), "X_")
	if name == "" || name == "AUTHORIZATION" {
		name = "TOKEN"
	}
	if owner = strings.TrimSuffix(owner, "X"); !strings.HasPrefix(name, owner) {
		name = owner + name
	}
	if isDigit(name[0]) {
		return "MCP_" + name
	}
	return name
}
