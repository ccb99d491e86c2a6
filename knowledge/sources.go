package knowledge

import "github.com/escell/escell/internal/settings"

// Sources names the files of a training other than its training set. A settings file holds them under "files".
type Sources struct {
	Validation []string `json:"valid" help:"files of validation triplets"`
	Test       []string `json:"test" help:"files of test triplets, for the reported figures"`
	False      []string `json:"false" help:"files of triplets known to be false, to calibrate the confidence against"`
	Ontology   []string `json:"ontology" help:"ontologies, as Turtle, RDF/XML, N-Triples or tables of statements"`
	Types      []string `json:"types" help:"tables of entities and their classes"`
	Columns    []string `json:"columns" help:"the columns of the three slots"`
}

// SplitSources separates the settings under "files" from those of the training. One file may be given without a list.
func SplitSources(overrides map[string]any) (Sources, map[string]any, error) {
	overrides = settings.Normalise(overrides)
	files, _ := overrides["files"].(map[string]any)
	for key, path := range files {
		if path, single := path.(string); single {
			files[key] = []string{path}
		}
	}
	return settings.Cut[Sources](overrides, "files")
}

// Over returns the sources, with those of base where it has none.
func (s Sources) Over(base Sources) Sources {
	or := func(own, other []string) []string {
		if own == nil {
			return other
		}
		return own
	}
	return Sources{
		or(s.Validation, base.Validation), or(s.Test, base.Test), or(s.False, base.False),
		or(s.Ontology, base.Ontology), or(s.Types, base.Types), or(s.Columns, base.Columns),
	}
}
