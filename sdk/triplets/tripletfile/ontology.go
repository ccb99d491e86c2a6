package tripletfile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

// ReadOntology reads the axioms of a file of Turtle, RDF/XML or N-Triples, or of a table whose rows are
// statements such as "Actor rdfs:subClassOf Person". It follows no import, and opens no address.
//
// OWL has no word for an analogy. A predicate named "analogy", in any namespace, takes a list of four names:
// [] :analogy (:king :queen :man :woman). In a table the row is "king queen analogy man woman".
func ReadOntology(ctx context.Context, path string) (*triplets.Ontology, error) {
	// Of the literals, which are most of a large ontology, only those in lists and class expressions are needed.
	g, err := readRDF(ctx, path, nil, func(s statement) bool { return !isLiteral(s[2]) || isBlank(s[0]) || isBuiltIn(s[1]) && !isLabel(s[1]) })
	if g == nil && err == nil {
		g, err = readSchema(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	statements := g.statements
	r := &reading{about: map[string][]statement{}}
	for _, s := range statements {
		r.about[s[0]] = append(r.about[s[0]], s)
	}
	for _, s := range statements {
		r.interpret(s)
	}
	if len(r.Axioms)+len(r.Unenforced) == 0 {
		return nil, fmt.Errorf("%s states no axiom, such as a subClassOf or a domain", path)
	}
	return &r.Ontology, nil
}

// readSchema reads statements from a table, in which the words of RDFS and OWL may lack their namespace.
func readSchema(ctx context.Context, path string) (*graph, error) {
	records, err := readTable(ctx, path, tables.Options{})
	if err != nil {
		return nil, err
	}
	g := newGraph("", nil)
	places := [3]int{0, 1, 2}
	if len(records) > 0 {
		if named, all := placesByRole(records[0].Cells); all {
			places, records = named, records[1:]
		}
	}
	for i, record := range records {
		cells := trimmed(filled(record.Cells))
		if places != [3]int{0, 1, 2} {
			cells = []string{cellOf(cells, places[0]), cellOf(cells, places[1]), cellOf(cells, places[2])}
		}
		switch {
		case i == 0 && headingsIn(cells) >= 2 && !isBuiltIn(expand(cells[1], true)):
		case len(cells) == 5 && strings.EqualFold(cells[2], "analogy"):
			g.add(g.blank(), "analogy", g.list([]string{cells[0], cells[1], cells[3], cells[4]}))
		case len(cells) >= 3 && !slices.Contains(cells[:3], ""):
			if cells[1] = expand(cells[1], true); cells[1] == rdfSpace+"type" || strings.HasPrefix(cells[2], "owl:") {
				cells[2] = expand(cells[2], strings.HasSuffix(strings.ToLower(cells[2]), "property"))
			}
			g.add(cells[0], cells[1], cells[2])
		default:
			return nil, fmt.Errorf("%s, line %d: a statement needs three names, as in Actor, rdfs:subClassOf, Person", path, record.Line)
		}
	}
	return g, nil
}

// expand gives a word of RDF, RDFS or OWL its namespace. With bare set, it may lack even its prefix.
func expand(name string, bare bool) string {
	name = strings.Trim(name, "<>")
	spaces := map[string]string{"rdf": rdfSpace, "rdfs": rdfsSpace, "owl": owlSpace}
	prefix, local, prefixed := strings.Cut(name, ":")
	if !prefixed {
		local = name
	}
	if spaces[prefix] == "" && (prefixed || !bare) {
		return name
	}
	for _, word := range []string{
		rdfSpace + "type", rdfsSpace + "subClassOf", rdfsSpace + "subPropertyOf", rdfsSpace + "domain", rdfsSpace + "range", owlSpace + "inverseOf",
		owlSpace + "disjointWith", owlSpace + "equivalentClass", owlSpace + "equivalentProperty", owlSpace + "SymmetricProperty", owlSpace + "TransitiveProperty",
	} {
		if strings.EqualFold(triplets.Short(word), local) {
			return word
		}
	}
	return spaces[prefix] + local
}

// reading turns statements into axioms.
type reading struct {
	triplets.Ontology
	about map[string][]statement
}

func (r *reading) add(kind triplets.Kind, terms ...string) {
	r.Axioms = append(r.Axioms, triplets.NewAxiom(kind, terms...))
}

// pairedKinds holds the predicates that make an axiom of their subject and their object.
var pairedKinds = map[string]triplets.Kind{
	rdfsSpace + "subClassOf": triplets.SubClass, owlSpace + "equivalentClass": triplets.SubClass, owlSpace + "disjointWith": triplets.Disjoint,
	rdfsSpace + "subPropertyOf": triplets.SubProperty, owlSpace + "equivalentProperty": triplets.SubProperty, owlSpace + "inverseOf": triplets.Inverse,
	rdfsSpace + "domain": triplets.Domain, rdfsSpace + "range": triplets.Range,
}

func (r *reading) interpret(s statement) {
	subject, predicate, object := s[0], s[1], s[2]
	kind, paired := pairedKinds[predicate]
	items, named := r.items(object)
	switch {
	case strings.EqualFold(triplets.Short(predicate), "analogy") && named && len(items) == 4:
		r.add(triplets.Analogy, items...)
	case predicate == owlSpace+"members" && named && r.is(subject, owlSpace+"AllDisjointClasses"):
		r.disjoint(items)
	case predicate == owlSpace+"disjointUnionOf" && named && !isBlank(subject):
		r.disjoint(items)
		for _, item := range items {
			r.add(triplets.SubClass, item, subject)
		}
		r.skip(s)
	case strings.EqualFold(triplets.Short(predicate), "analogy"), predicate == owlSpace+"members", predicate == owlSpace+"distinctMembers":
		r.skip(s)
	case isBlank(subject) && (!paired || kind == triplets.Inverse): // It is part of an expression that another statement uses.
	case paired && (isBlank(subject) || isBlank(object) || isLiteral(object)):
		r.expression(s, kind)
	case paired && (object == owlSpace+"Thing" && kind != triplets.Disjoint || strings.HasPrefix(object, owlSpace+"top")): // It says nothing.
	case paired:
		if r.add(kind, subject, object); strings.Contains(predicate, "equivalent") {
			r.add(kind, object, subject)
		}
	case predicate == rdfSpace+"type":
		r.typed(s)
	case !isLiteral(object) && !r.isAnnotation(s):
		r.skip(s)
	}
}

func (r *reading) disjoint(classes []string) {
	for i, class := range classes {
		for _, other := range classes[i+1:] {
			r.add(triplets.Disjoint, class, other)
		}
	}
}

// expression takes what it can from an axiom whose object has no name: each class of an intersection.
func (r *reading) expression(s statement, kind triplets.Kind) {
	whole := false
	for _, part := range r.about[s[2]] {
		if part[1] != owlSpace+"intersectionOf" || isBlank(s[0]) || kind == triplets.Disjoint {
			continue
		}
		var items []string
		items, whole = r.items(part[2])
		for _, item := range slices.DeleteFunc(items, isBlank) {
			r.add(kind, s[0], item)
		}
	}
	if !whole || s[1] == owlSpace+"equivalentClass" {
		r.skip(s)
	}
}

func (r *reading) typed(s statement) {
	switch class := s[2]; {
	case class == owlSpace+"SymmetricProperty":
		r.add(triplets.Symmetric, s[0])
	case isDeclaration(class):
	case isBuiltIn(class) || isBlank(class) || isLiteral(class):
		r.skip(s)
	default:
		r.add(triplets.Type, s[0], class)
	}
}

func isBuiltIn(name string) bool {
	return strings.HasPrefix(name, rdfSpace) || strings.HasPrefix(name, rdfsSpace) || strings.HasPrefix(name, owlSpace)
}

func isLabel(predicate string) bool {
	return predicate == rdfsSpace+"label" || predicate == rdfsSpace+"comment"
}

// isDeclaration knows the types that only introduce a name.
func isDeclaration(class string) bool {
	return isBuiltIn(class) && slices.Contains([]string{
		"Class", "Property", "ObjectProperty", "DatatypeProperty", "AnnotationProperty", "NamedIndividual", "Ontology", "Thing", "Resource", "Datatype",
	}, triplets.Short(class))
}

func (r *reading) is(subject, class string) bool {
	return slices.Contains(r.about[subject], statement{subject, rdfSpace + "type", class})
}

// isAnnotation knows the statements that only document a name or the ontology itself.
func (r *reading) isAnnotation(s statement) bool {
	return s[1] != owlSpace+"imports" && (strings.HasPrefix(s[1], rdfsSpace) || r.is(s[1], owlSpace+"AnnotationProperty") || r.is(s[0], owlSpace+"Ontology"))
}

// items returns the members of a list, and whether there are some and all have names.
func (r *reading) items(node string) (items []string, named bool) {
	for seen := map[string]bool{}; isBlank(node) && !seen[node]; {
		seen[node] = true
		for _, s := range r.about[node] {
			switch s[1] {
			case rdfSpace + "first":
				items = append(items, strings.TrimPrefix(s[2], `"`))
			case rdfSpace + "rest":
				node = s[2]
			}
		}
	}
	return items, len(items) > 0 && !slices.ContainsFunc(items, isBlank)
}

func (r *reading) skip(s statement) {
	budget := 40
	r.Unenforced = append(r.Unenforced, r.words(s[0], &budget)+" "+triplets.Short(s[1])+" "+r.words(s[2], &budget))
}

// words writes a term as Turtle would, with a blank node's properties in brackets, up to a budget of terms.
func (r *reading) words(term string, budget *int) string {
	if *budget--; *budget < 0 {
		return "..."
	}
	if !isBlank(term) {
		return triplets.Short(strings.TrimPrefix(term, `"`))
	}
	var parts []string
	if items, _ := r.items(term); items != nil {
		for _, item := range items[:min(len(items), *budget+1)] {
			parts = append(parts, r.words(item, budget))
		}
		return "(" + strings.Join(parts, " ") + ")"
	}
	for _, s := range r.about[term] {
		if s[1] != rdfSpace+"type" && *budget >= 0 {
			parts = append(parts, triplets.Short(s[1])+" "+r.words(s[2], budget))
		}
	}
	slices.Sort(parts)
	return "[" + strings.Join(parts, "; ") + "]"
}

// ReadTypes reads pairs of an entity and its class from a table of two columns, or from rdf:type statements in a
// table or in RDF. It leaves out declarations, such as that a name is an owl:Class.
func ReadTypes(ctx context.Context, path string) ([][2]string, error) {
	var pairs [][2]string
	add := func(entity, class string) {
		if !isDeclaration(expand(class, false)) && !isBlank(class) {
			pairs = append(pairs, [2]string{entity, class})
		}
	}
	g, err := readRDF(ctx, path, nil, func(s statement) bool { return s[1] == rdfSpace+"type" })
	if err != nil {
		return nil, err
	}
	if g != nil {
		for _, s := range g.statements {
			add(s[0], s[2])
		}
		return pairs, nil
	}
	records, err := readTable(ctx, path, tables.Options{})
	if err != nil {
		return nil, err
	}
	entity, class := 0, 1
	if len(records) > 0 {
		header := trimmed(records[0].Cells)
		named := slices.IndexFunc(header, func(cell string) bool {
			return slices.Contains([]string{"class", "type", "category", "object"}, strings.ToLower(cell))
		})
		// A header's word is in no other row.
		if named >= 0 && !slices.ContainsFunc(records[1:], func(r tables.Record) bool { return slices.Contains(r.Cells, header[named]) }) {
			if class, records = named, records[1:]; class == 0 {
				entity = 1
			}
		}
	}
	for _, record := range records {
		switch cells := trimmed(filled(record.Cells)); {
		case len(cells) >= 3 && (cells[1] == "a" || expand(cells[1], true) == rdfSpace+"type"):
			add(cells[0], cells[2])
		case len(cells) <= max(entity, class) || cells[class] == "": // Its type is unknown.
		case cells[entity] == "":
			return nil, fmt.Errorf("%s, line %d: a row of types needs two names, an entity and its class", path, record.Line)
		default:
			add(cells[entity], cells[class])
		}
	}
	if pairs == nil {
		return nil, fmt.Errorf("%s gives no entity a class; it needs two columns, the entity and its class", path)
	}
	return pairs, nil
}
