package triplets

import "strings"

// Kind is a kind of axiom that a model enforces.
type Kind string

// The kinds of axiom, each with the terms that it takes.
const (
	SubClass    Kind = "subClassOf"    // a class and its superclass
	Disjoint    Kind = "disjointWith"  // two classes
	Type        Kind = "type"          // an entity and its class
	SubProperty Kind = "subPropertyOf" // a predicate and the one that it implies
	Inverse     Kind = "inverseOf"     // two predicates
	Symmetric   Kind = "symmetric"     // one predicate
	Domain      Kind = "domain"        // a predicate and the class of its subjects
	Range       Kind = "range"         // a predicate and the class of its objects
	Analogy     Kind = "analogy"       // four entities, or four predicates, with a - b = c - d
)

// arity says how many terms each kind takes.
func (k Kind) arity() int {
	return map[Kind]int{SubClass: 2, Disjoint: 2, Type: 2, SubProperty: 2, Inverse: 2, Symmetric: 1, Domain: 2, Range: 2, Analogy: 4}[k]
}

// Axiom is one statement of an ontology.
type Axiom struct {
	Kind  Kind     `json:"kind"`
	Terms []string `json:"terms"`
}

// NewAxiom returns an axiom of some kind.
func NewAxiom(kind Kind, terms ...string) Axiom { return Axiom{kind, terms} }

// Valid reports whether the axiom is of a known kind, and has the terms that it takes.
func (a Axiom) Valid() bool { return len(a.Terms) > 0 && len(a.Terms) == a.Kind.arity() }

// String returns the axiom with the last part of each name, as in "Actor subClassOf Person".
func (a Axiom) String() string {
	names := make([]string, len(a.Terms))
	for i, term := range a.Terms {
		names[i] = Short(term)
	}
	switch {
	case !a.Valid():
		return string(a.Kind) + " " + strings.Join(names, " ")
	case a.Kind == Symmetric:
		return names[0] + " is symmetric"
	case a.Kind == Analogy:
		return names[0] + " - " + names[1] + " = " + names[2] + " - " + names[3]
	}
	return names[0] + " " + string(a.Kind) + " " + names[1]
}

// Ontology is what is known of a graph beside its triplets. A type that it does not state is unknown, not false.
type Ontology struct {
	Axioms []Axiom `json:"axioms"`
	// Unenforced lists, in words, the statements that were read and have no effect on a model.
	Unenforced []string `json:"unenforced,omitempty"`
}

// Conflict is an entity that the ontology and the triplets together put in disjoint classes.
type Conflict struct {
	Entity string `json:"entity"`
	// Reason gives the axioms at fault, and Triplets the triplets that bring domains and ranges to bear.
	Reason   string   `json:"reason"`
	Triplets []string `json:"triplets,omitempty"`
}

// Short returns the last part of an IRI, and any other name as it is.
func Short(name string) string {
	if space, local := splitName(name); strings.Contains(space, "://") && local != "" {
		return local
	}
	return name
}

// splitName parts an IRI, or a prefixed name such as dbo:team, into its namespace and the rest.
func splitName(name string) (space, local string) {
	if strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">") {
		name = name[1 : len(name)-1]
	}
	at := strings.Index(name, ":")
	if strings.Contains(name, "://") {
		at = strings.LastIndexAny(name, "#/")
	}
	return name[:at+1], name[at+1:]
}

// IsTypePredicate reports whether a predicate is rdf:type, however it is written.
func IsTypePredicate(name string) bool {
	space, local := splitName(name)
	return local == "type" && (space == "rdf:" || space == "http://www.w3.org/1999/02/22-rdf-syntax-ns#")
}
