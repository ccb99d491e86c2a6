package triplets

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell/internal/lazy"
)

// Align returns the ontology with its names written as the data writes them: the IRI
// http://dbpedia.org/ontology/team becomes dbo:team, or team, if that is among the names. Each prefix of the data
// stands for the namespace that shares most names with it. Types that came from a table count as data too.
// An identifier such as CL:0000084 is the same name as an IRI that ends in CL_0000084, as in OBO's ontologies.
func (o *Ontology) Align(names []string) *Ontology {
	return o.renamed(norm.NFC.String).alignIdentifiers(names).alignPrefixes(names)
}

func (o *Ontology) renamed(name func(string) string) *Ontology {
	renamed := &Ontology{Unenforced: o.Unenforced}
	for _, axiom := range o.Axioms {
		axiom.Terms = slices.Clone(axiom.Terms)
		for i, term := range axiom.Terms {
			axiom.Terms[i] = name(term)
		}
		renamed.Axioms = append(renamed.Axioms, axiom)
	}
	return renamed
}

// identifier matches the end of a name such as CL:0000084, obo:CL_0000084 or http://identifiers.org/CL:0000084.
var identifier = lazy.Regexp(`(?:^|[:/#])([A-Za-z][A-Za-z0-9]*(?:_[A-Za-z]+)?)([:_])([A-Za-z]*[0-9]+)>?$`)

// compactOf returns the compact identifier (CURIE) that a name holds, in lower case, or "". Whole reports that
// the name is nothing else.
func compactOf(name string) (compact string, whole bool) {
	if end := strings.TrimSuffix(name, ">"); end == "" || !unicode.IsDigit(rune(end[len(end)-1])) {
		return "", false
	}
	match := identifier().FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return strings.ToLower(match[1]) + ":" + match[3], name == match[1]+":"+match[3]
}

// alignIdentifiers gives one spelling to each compact identifier and the names that hold it: the data's, if it has
// one. Two IRIs that merely end alike stay apart.
func (o *Ontology) alignIdentifiers(names []string) *Ontology {
	written, inData, inOntology := map[string]bool{}, map[string]string{}, map[string]string{}
	for _, name := range names {
		written[name] = true
		if compact, whole := compactOf(name); compact != "" && (whole || inData[compact] == "") {
			inData[compact] = name
		}
	}
	for _, axiom := range o.Axioms {
		for _, term := range axiom.Terms {
			if compact, whole := compactOf(term); whole {
				inOntology[compact] = term
			}
		}
	}
	return o.renamed(func(term string) string {
		compact, whole := compactOf(term)
		if compact == "" || written[term] {
			return term
		}
		name, known := inData[compact]
		if _, wholeInData := compactOf(name); known && (whole || wholeInData || inOntology[compact] != "") {
			return name
		}
		return cmp.Or(inOntology[compact], term)
	})
}

func (o *Ontology) alignPrefixes(names []string) *Ontology {
	terms, written := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		written[name] = true
	}
	for _, axiom := range o.Axioms {
		for i, term := range axiom.Terms {
			if axiom.Kind == Type && i == 1 && !strings.Contains(term, "://") {
				written[term] = true
			}
			terms[term] = terms[term] || axiom.Kind != Type || i == 0 || strings.Contains(term, "://")
		}
	}
	spaces := map[string][]string{} // by the rest of the name
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		if space, local := splitName(term); terms[term] && !slices.Contains(spaces[local], space) {
			spaces[local] = append(spaces[local], space)
		}
	}
	shared := map[[2]string]int{} // by the data's prefix and the ontology's namespace
	for name := range written {
		prefix, local := splitName(name)
		for _, space := range spaces[local] {
			shared[[2]string{prefix, space}]++
		}
	}
	meant, spelled := map[string]string{}, map[string]string{}
	for _, pair := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		prefix, space := pair[0], pair[1]
		if prefix == space || prefix != "" && space != "" && strings.Contains(prefix, "://") == strings.Contains(space, "://") {
			continue // Names of one form are the same only if they are equal.
		}
		if old, ok := meant[prefix]; !ok || shared[pair] > shared[[2]string{prefix, old}] {
			meant[prefix] = space
		}
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		prefix, local := splitName(name)
		if space, ok := meant[prefix]; ok && slices.Contains(spaces[local], space) {
			spelled[space+local] = name
		} else if prefix == "" && len(spaces[local]) == 1 {
			spelled[spaces[local][0]+local] = name
		}
	}
	// A name that the data lacks is written like its neighbours that the data has.
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		space, local := splitName(term)
		for _, prefix := range slices.Sorted(maps.Keys(meant)) {
			if _, done := spelled[space+local]; !done && meant[prefix] == space {
				spelled[space+local] = prefix + local
			}
		}
	}
	return o.renamed(func(term string) string {
		space, local := splitName(term)
		if name, ok := spelled[space+local]; ok && !written[term] {
			return name
		}
		return term
	})
}
