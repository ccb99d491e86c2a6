package patches_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/patches"
)

func ExampleCut() {
	img, _ := tissue.NewImage(4, 2, []string{"CD3"}, [][]float32{{1, 2, 3, 4, 5, 6, 7, float32(math.NaN())}})
	mask, _ := tissue.NewMask(4, 2, []int{9, 70, 70, 0, 9, 70, 70, 0})
	set, _ := patches.Cut(context.Background(), img, mask, patches.Options{Size: 4})
	fmt.Println(set.Table.Features, set.Table.Values)

	patch := make([]float32, 2*4*4)
	_ = set.Gather(patch, []int32{1})
	fmt.Println(patch[:16])
	fmt.Println(patch[16:])
	// Output:
	// [CD3] [3 4.5]
	// [0 0 0 0 1 2 3 4 5 6 7 0 0 0 0 0]
	// [0 0 0 0 0 1 1 0 0 1 1 0 0 0 0 0]
}

func TestKeptPatchesAreThoseOfTheImage(t *testing.T) {
	set := classify(t, 25, 2, 6, 4).Items.(*patches.Set)
	gather := func() []float32 {
		values := make([]float32, 5*3*6*6)
		if err := set.Gather(values, []int32{999, 0, 512, 40, 39}); err != nil {
			t.Fatal(err)
		}
		return values
	}
	if err := set.Close(); err != nil {
		t.Fatal(err)
	}
	want := gather()
	for _, bytes := range []int{0, 40 * 4 * 3 * 6 * 6, 1 << 20} {
		if err := set.Keep(t.Context(), bytes); err != nil || !slices.Equal(gather(), want) {
			t.Errorf("with %d bytes of memory: error %v, or other pixels", bytes, err)
		}
	}
}

func TestTilesCoverTheImageWithinTheirLimit(t *testing.T) {
	img, _ := tissue.NewImage(101, 50, nil, [][]uint8{make([]uint8, 101*50)})
	for most, want := range map[int]int{0: 13 * 7, 20: 7 * 4} {
		set, err := patches.Cut(t.Context(), img, nil, patches.Options{MaxTiles: most})
		if err != nil {
			t.Fatal(err)
		}
		area := 0
		for _, tile := range set.Cells {
			area += tile.Area
		}
		if set.Len() != want || area != 101*50 {
			t.Errorf("about %d tiles: got %d of %d pixels in all; want %d", most, set.Len(), area, want)
		}
	}
}

func TestTrainingIsTheSameOnAnyThreadsAndAfterAResume(t *testing.T) {
	job := classify(t, 25, 7, 12, 8, 8)
	job.Training = sdk.Training{Steps: 6, Checks: 2}
	want, err := sdk.Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	job.Threads, job.Progress = 3, func(p sdk.Progress) {
		if p.Point != nil {
			cancel()
		}
	}
	job.Save = func(s *sdk.State) error { job.Resume = s; return nil }
	if _, err := sdk.Train(ctx, job); err == nil || job.Resume.Step != 3 {
		t.Fatalf("the training was not cut short: %v", err)
	}
	if got, err := sdk.Train(t.Context(), job); err != nil || !reflect.DeepEqual(got.State, want.State) {
		t.Errorf("error %v, or other weights than an unbroken training on one thread", err)
	}
}

func TestAStepDoesNotAllocate(t *testing.T) {
	const steps = 40
	job := classify(t, 25, 2, 8, 8)
	var counts []uint64
	job.Training, job.Progress = sdk.Training{Steps: 2 * steps, Checks: 2}, func(p sdk.Progress) {
		if p.Point != nil {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			counts = append(counts, stats.Mallocs)
		}
	}
	if _, err := sdk.Train(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	if made := counts[1] - counts[0]; made >= steps/2 {
		t.Errorf("%d steps and a check allocated %d times", steps, made)
	}
}
