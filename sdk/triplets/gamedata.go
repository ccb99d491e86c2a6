package triplets

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/escell/escell/sdk"
)

// GameData is what a game on triplets knows beside the items, and tells its agents. Each game uses some of the fields.
// A world or a spec holds it as Tables, which is the form that the plugin protocol carries to any language.
type GameData struct {
	// Pools holds the questions of the completion game.
	Pools []Pool
	// Ties defines some terms' vectors by those of others. No source is itself tied.
	Ties []Tie

	// Descriptions lists, for the retrieval game, each phrase that is true of an item. Agents are not told them.
	Descriptions []Description
	// Sources lists the phrases from which an analogy may start.
	Sources [][3]int32
	// Words holds a vector for each word of each slot.
	Words [3]sdk.Matrix
	// Views lists the features that describe each slot alone. An empty one means all of them.
	Views [3][]int32

	// Entities has, for the concepts game, a row for each entity: its own number, and those of some of the roles that
	// it plays. A role is a predicate with a direction. Roles are numbered from 1, and Blank fills the rest of a row.
	Entities sdk.Table
	// Links has an entry for each end of each triplet.
	Links []Link
}

// Pool is some questions with the terms that can answer them.
type Pool struct {
	// Questions are in random order. Each is followed by its answer's row in Candidates.
	Questions  sdk.Table
	Candidates sdk.Table
}

// Tie adds a multiple of the source's vector to the term's.
type Tie struct{ Term, Source, Factor int32 }

// Description says that a phrase is true of the item in a row of the world.
type Description struct {
	Item   int32
	Phrase [3]int32
}

// Link says that an entity plays a role towards another. Both are rows of [GameData.Entities].
type Link struct{ Entity, Role, Other int32 }

// The names of the tables that hold the fields of [GameData]. A row has the numbers of one element, in order.
const (
	TiesTable     = "ties"
	PhrasesTable  = "phrases" // Descriptions
	SourcesTable  = "sources"
	EntitiesTable = "entities"
	LinksTable    = "links"
)

// QuestionsTable names the table of one pool's questions. Pools count from 0.
func QuestionsTable(pool int) string { return "questions/" + strconv.Itoa(pool) }

// CandidatesTable names the table of one pool's candidates.
func CandidatesTable(pool int) string { return "candidates/" + strconv.Itoa(pool) }

// ViewTable names the table of one slot's view.
func ViewTable(slot int) string { return "view/" + strconv.Itoa(slot) }

// WordsTable names the table of one slot's word vectors, in multiples of 1/WordUnit.
func WordsTable(slot int) string { return "words/" + strconv.Itoa(slot) }

// WordUnit stands for 1 in a WordsTable.
const WordUnit = 1 << 20

// Tables returns the data for a world or a spec. It leaves out the fields that are empty.
func (d GameData) Tables() map[string]sdk.Table {
	tables := map[string]sdk.Table{}
	add := func(name string, width int, values ...int32) {
		if len(values) > 0 {
			tables[name] = sdk.Table{Width: width, Values: append(tables[name].Values, values...)}
		}
	}
	for i, p := range d.Pools {
		tables[QuestionsTable(i)], tables[CandidatesTable(i)] = p.Questions, p.Candidates
	}
	for _, t := range d.Ties {
		add(TiesTable, 3, t.Term, t.Source, t.Factor)
	}
	for _, description := range d.Descriptions {
		add(PhrasesTable, 4, append([]int32{description.Item}, description.Phrase[:]...)...)
	}
	for _, phrase := range d.Sources {
		add(SourcesTable, 3, phrase[:]...)
	}
	for slot, words := range d.Words {
		fixed := make([]int32, len(words.Values))
		for i, x := range words.Values {
			fixed[i] = int32(math.Round(float64(x) * WordUnit))
		}
		add(WordsTable(slot), words.Width, fixed...)
		add(ViewTable(slot), 1, d.Views[slot]...)
	}
	add(EntitiesTable, d.Entities.Width, d.Entities.Values...)
	for _, l := range d.Links {
		add(LinksTable, 3, l.Entity, l.Role, l.Other)
	}
	return tables
}

// DataOf reads the tables of a world or a spec. Those that are missing give empty fields.
func DataOf(tables map[string]sdk.Table) (GameData, error) {
	var errs [4]error
	d := GameData{Entities: tables[EntitiesTable]}
	d.Ties, errs[0] = rowsOf(tables, TiesTable, 3, func(row []int32) Tie { return Tie{row[0], row[1], row[2]} })
	d.Descriptions, errs[1] = rowsOf(tables, PhrasesTable, 4, func(row []int32) Description { return Description{row[0], [3]int32(row[1:])} })
	d.Sources, errs[2] = rowsOf(tables, SourcesTable, 3, func(row []int32) [3]int32 { return [3]int32(row) })
	d.Links, errs[3] = rowsOf(tables, LinksTable, 3, func(row []int32) Link { return Link{row[0], row[1], row[2]} })
	for slot := range d.Words {
		words := tables[WordsTable(slot)]
		d.Words[slot].Width, d.Views[slot] = words.Width, tables[ViewTable(slot)].Values
		for _, fixed := range words.Values {
			d.Words[slot].Values = append(d.Words[slot].Values, float32(fixed)/WordUnit)
		}
	}
	for i := 0; tables[QuestionsTable(i)].Len() > 0; i++ {
		p := Pool{tables[QuestionsTable(i)], tables[CandidatesTable(i)]}
		if p.Candidates.Len() == 0 || p.Questions.Width != 2+2*p.Candidates.Width {
			return d, fmt.Errorf("the questions of pool %d do not fit its candidates", i)
		}
		d.Pools = append(d.Pools, p)
	}
	return d, errors.Join(errs[:]...)
}

func rowsOf[T any](tables map[string]sdk.Table, name string, width int, read func(row []int32) T) (rows []T, err error) {
	table := tables[name]
	if len(table.Values) > 0 && (table.Width != width || len(table.Values)%width != 0) {
		return nil, fmt.Errorf("the table %q must have rows of %d numbers", name, width)
	}
	for row := range slices.Chunk(table.Values, width) {
		rows = append(rows, read(row))
	}
	return rows, nil
}
