//go:build linux

package plugins

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
)

// cohort returns a few hundred simulated cells.
var cohort = sync.OnceValue(func() *cells.Table {
	whole := simulate.Cohort(1)
	table := &cells.Table{Features: whole.Features, Classes: whole.Classes}
	for row := 0; row < whole.Len(); row += 10 {
		table.Values, table.Labels = append(table.Values, whole.Row(row)...), append(table.Labels, whole.Labels[row])
	}
	return table
})

// pixels returns the cohort with patches of 4 by 4 pixels, in which each channel is flat.
var pixels = sync.OnceValue(func() *cells.Table {
	table, planes := *cohort(), sdk.Matrix{Width: 29 * 16}
	for row := range table.Len() {
		table.X, table.Y = append(table.X, float32(row%20*4)), append(table.Y, float32(row/20*4))
		for _, value := range slices.Concat(table.Row(row), []float32{1}) {
			planes.Values = append(planes.Values, slices.Repeat([]float32{value}, 16)...)
		}
	}
	table.Patches = &cells.Patches{Patch: cells.Patch{Size: 4}, Source: planes}
	return &table
})

func wantSameWeights(t *testing.T, a, b *escell.Run) {
	t.Helper()
	dirs := []string{filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")}
	if err := errors.Join(a.Save(dirs[0], escell.SaveOptions{}), b.Save(dirs[1], escell.SaveOptions{})); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"sender.onnx", "receiver.onnx"} {
		first, _ := os.ReadFile(filepath.Join(dirs[0], name))
		second, _ := os.ReadFile(filepath.Join(dirs[1], name))
		if len(first) == 0 || !bytes.Equal(first, second) {
			t.Errorf("the two runs differ in %s", name)
		}
	}
}

func TestEveryPresetGivesTheSameWeights(t *testing.T) {
	served := new(sdk.Registry)
	start(t, program(t, t.TempDir(), "builtins", ""), served, Options{})
	for _, preset := range escell.Presets() {
		t.Run(preset.Name, func(t *testing.T) {
			s, table := preset.Settings, cohort()
			if s.Training.Steps, s.Training.Checks = 5, 1; s.World.Attributes > 0 {
				table, _ = s.World.Table()
			} else if s.Sender.Name() == "conv" {
				table = pixels()
			} else if s.Surroundings != nil {
				table, _ = simulate.Niches(2, 1, 1000, 1)
			}
			local, localErr := escell.Train(t.Context(), table, s, escell.Options{Threads: 1})
			remote, err := escell.Train(t.Context(), table, s, escell.Options{Threads: 1, Registry: served})
			if err := errors.Join(localErr, err); err != nil {
				t.Fatal(err)
			}
			wantSameWeights(t, local, remote)
		})
	}
}

// jobs returns a short job of each preset, and one on triplets.
func jobs(t *testing.T) []sdk.Job {
	var chain []triplets.Triplet
	for i := range 60 {
		chain = append(chain, triplets.New(strconv.Itoa(i%12), "plus "+strconv.Itoa(i/12), strconv.Itoa((i+i/12)%12)))
	}
	job, _, err := knowledge.NewJob(knowledge.Data{Training: triplets.NewSet(chain...)}, nil, escell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var all []sdk.Job
	builtins, table := escell.Builtins(), cohort()
	for _, preset := range escell.Presets() {
		s := preset.Settings
		job := sdk.Job{
			World: sdk.World{Size: table.Len(), Item: sdk.Item{Shape: []int{28}}, Labels: table.Labels, Classes: 5, Symbols: 10, Length: s.Length, X: pixels().X, Y: pixels().Y},
			Items: sdk.Matrix{Values: table.Values, Width: 28}, Channel: s.Channel, Training: s.Training,
			Prepare: cells.FitScaling(table, []int32{0, 1, 2, 3, 4, 5, 6, 7}).Function(),
		}
		if s.Sender.Name() == "conv" {
			job.Items, job.Prepare = pixels().Patches.Source, cells.FitScaling(table, []int32{0, 1, 2, 3}).OfPatches(pixels().Patches.Patch)
			job.World.Item.Shape = pixels().Patches.Shape(28)
			job.World.Tables = map[string]sdk.Table{sdk.Neighbours: {Width: 1, Values: make([]int32, table.Len())}}
		}
		job.Game, _, _ = builtins.Game(s.Game)
		job.Sender, _, _ = builtins.Sender(s.Sender)
		job.Receiver, _, _ = builtins.Receiver(s.Receiver)
		all = append(all, job)
	}
	return append(append(all, job), relationJobs(t)...)
}

// relationJobs returns a job of the retrieval game and one of the concepts game.
func relationJobs(t *testing.T) []sdk.Job {
	words := sdk.Table{Width: 2, Values: []int32{triplets.WordUnit, 0, 0, triplets.WordUnit}}
	all := []sdk.Job{{
		Items: sdk.Matrix{Values: []float32{1, 2, 3, 4}, Width: 2}, Channel: sdk.Channel{Kind: sdk.Continuous},
		World: sdk.World{Size: 2, Item: sdk.Item{Shape: []int{2}}, Tables: map[string]sdk.Table{
			triplets.PhrasesTable:  {Width: 4, Values: []int32{0, 0, 0, 1, 1, 1, 1, 0}},
			triplets.SourcesTable:  {Width: 3, Values: []int32{0, 0, 1, 1, 1, 0}},
			triplets.WordsTable(0): words, triplets.WordsTable(1): words, triplets.WordsTable(2): words,
		}},
	}, {
		World: sdk.World{Item: sdk.Item{Shape: []int{2}, Range: 5}, Tables: map[string]sdk.Table{
			triplets.EntitiesTable: {Width: 2, Values: []int32{3, 1, 4, 2}},
			triplets.LinksTable:    {Width: 3, Values: []int32{0, 1, 1, 1, 2, 0}},
		}},
	}}
	builtins := escell.Builtins()
	for i, names := range [][3]string{{"retrieval", "analogy", "joint"}, {"concepts", "concept", "dot"}} {
		var errs [3]error
		all[i].Game, _, errs[0] = builtins.Game(sdk.Part{"name": names[0]})
		all[i].Sender, _, errs[1] = builtins.Sender(sdk.Part{"name": names[1]})
		all[i].Receiver, _, errs[2] = builtins.Receiver(sdk.Part{"name": names[2]})
		if err := errors.Join(errs[:]...); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// Each part alone comes from the plugin, and plays in the first job that suits it.
func TestEveryPartGivesTheSameWeights(t *testing.T) {
	p := start(t, program(t, t.TempDir(), "builtins", ""), new(sdk.Registry), Options{})
	train := func(job sdk.Job, entry sdk.Entry) (*sdk.Result, error) {
		part, err := entry.New(nil)
		if err != nil {
			return nil, err
		}
		switch entry.Kind {
		case sdk.KindGame:
			job.Game = part.(sdk.Game)
		case sdk.KindSender:
			job.Sender = part.(sdk.Sender)
		default:
			job.Receiver = part.(sdk.Receiver)
		}
		job.Training.Steps, job.Threads = 3, 1
		return sdk.Train(t.Context(), job)
	}
	all := jobs(t)
	for _, entry := range p.Entries {
		own, _ := escell.Builtins().Find(entry.Kind, entry.Name)
		played := slices.ContainsFunc(all, func(job sdk.Job) bool {
			local, err := train(job, own)
			if err != nil {
				return false
			}
			if remote, err := train(job, entry); err != nil || !reflect.DeepEqual(local.State, remote.State) {
				t.Errorf("the %s %s ends on other weights as a plugin (%v)", entry.Kind, entry.Name, err)
			}
			return true
		})
		if !played {
			t.Errorf("the %s %s suits none of the jobs; add one for it", entry.Kind, entry.Name)
		}
	}
}

// Every preset, and each game on triplets, plays on both machines.
func TestBothMachinesGiveTheSameLosses(t *testing.T) {
	for _, job := range jobs(t) {
		job.Training.Steps, job.Training.Checks, job.Threads = 4, 4, 1
		fast, fastErr := sdk.Train(t.Context(), job)
		job.Training.Machine = "gorgonia"
		tape, err := sdk.Train(t.Context(), job)
		if err := errors.Join(fastErr, err); err != nil {
			t.Fatalf("%T: %v", job.Game, err)
		}
		for i, want := range fast.State.Curve {
			if got := tape.State.Curve[i]; !(math.Abs(got.Loss-want.Loss) <= 1e-4*math.Abs(want.Loss)) {
				t.Errorf("%T with %T, step %d: the loss is %v on Gorgonia's machine and %v on ours", job.Game, job.Sender, got.Step, got.Loss, want.Loss)
			}
		}
	}
}

func TestTheProtoListsEveryOp(t *testing.T) {
	text, err := os.ReadFile("escell.proto")
	if err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`\w+`).FindAllString(string(text), -1)
	for _, name := range ops.Names() {
		if !slices.Contains(words, name) {
			t.Errorf("the comment on Node in escell.proto lacks the op %s", name)
		}
	}
}

func TestAPluginLinksNoHeavyLibrary(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../internal/scaffold/template").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"/workflow/internal/report", "/plot", "excelize", "parquet", "/x/image", "/sdk/tissue", "/cells/tables"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("a plugin links %s", heavy)
		}
	}
}
