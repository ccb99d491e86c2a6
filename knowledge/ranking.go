package knowledge

import (
	"context"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/triplets"
)

// rankingTask is the questions of a set on one side, with their answers.
type rankingTask struct {
	*candidateList
	questions []question
	rows      []int
	answers   []int
	// others holds, for each question, the places of all its true answers, in order.
	others [][]int32
}

// rankingTasks sorts the questions for some slots of a set by side. Subjects and objects from one list of names are on
// the subjects' side. A question whose answer is no candidate is left out.
func (m *model) rankingTasks(set *triplets.Set, known *filterSet, slots ...int) (rankingTasks [len(sideNames)]*rankingTask) {
	known = known.with(set)
	for side := range rankingTasks {
		rankingTasks[side] = &rankingTask{candidateList: m.candidatesOf(side, known.terms...)}
	}
	taskOf := func(number int32, slot int) *rankingTask { return rankingTasks[m.sideOf(known.terms[number], slot)] }
	others, asked := known.rows[:len(known.rows)-set.Len()], known.rows[len(known.rows)-set.Len():]

	// Questions with the same key share a list of true answers.
	most := len(slots) * set.Len()
	codes, listOf, lists := m.encode(set), make(map[uint64]int, most), make([][]int32, 0, most)
	var listed [len(rankingTasks)][]int
	for _, slot := range slots {
		t := rankingTasks[m.sideOf(triplets.Term{}, slot)]
		room := cap(t.rows) + set.Len()
		t.questions, t.rows, t.answers, listed[t.side] = make([]question, 0, room), make([]int, 0, room), make([]int, 0, room), make([]int, 0, room)
	}
	for i, row := range asked {
		for _, slot := range slots {
			t := taskOf(row[slot], slot)
			answer, ok := t.place(known.terms[row[slot]])
			if !ok || t.len() == 0 {
				continue
			}
			key := known.questionKey(row, slot)
			list, repeated := listOf[key]
			if !repeated {
				list, listOf[key], lists = len(lists), len(lists), append(lists, make([]int32, 0, 2))
			}
			t.questions, t.rows, t.answers = append(t.questions, question{codes.Row(i), slot}), append(t.rows, i), append(t.answers, answer)
			lists[list], listed[t.side] = append(lists[list], int32(answer)), append(listed[t.side], list)
		}
	}
	for _, row := range others {
		for _, slot := range slots {
			if list, wanted := listOf[known.questionKey(row, slot)]; wanted {
				if place, ok := taskOf(row[slot], slot).place(known.terms[row[slot]]); ok {
					lists[list] = append(lists[list], int32(place))
				}
			}
		}
	}
	for i, places := range lists {
		slices.Sort(places)
		lists[i] = slices.Compact(places)
	}
	for side, t := range rankingTasks {
		t.others = numbers.Pick(lists, listed[side])
	}
	return rankingTasks
}

// ranks returns the filtered rank of each row in each of the slots. An answer that is no candidate ranks infinite.
func (m *model) ranks(ctx context.Context, set *triplets.Set, known *filterSet, slots ...int) (ranks [3][]float64, err error) {
	for _, slot := range slots {
		ranks[slot] = slices.Repeat([]float64{math.Inf(1)}, set.Len())
	}
	for _, t := range m.rankingTasks(set, known, slots...) {
		found, err := t.ranks(ctx)
		if err != nil {
			return ranks, err
		}
		for i, rank := range found {
			ranks[t.questions[i].slot][t.rows[i]] = rank
		}
	}
	return ranks, nil
}

// by returns the task as another model of the same names answers it.
func (t *rankingTask) by(m *model) *rankingTask {
	task, list := *t, *t.candidateList
	task.candidateList, list.model = &list, m
	return &task
}

// ranks returns the filtered rank of each question's answer, which is infinite if the ontology excludes it.
func (t *rankingTask) ranks(ctx context.Context) ([]float64, error) {
	ranks := make([]float64, len(t.questions))
	return ranks, t.ask(ctx, t.questions, forOrder, func(i int, scores []float32) (err error) {
		if ranks[i], err = triplets.Rank(scores, t.answers[i], t.others[i]); scores[t.answers[i]] == excludedCount {
			ranks[i] = math.Inf(1)
		}
		return err
	})
}
