package runfolder

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/escell/escell/export"
	"github.com/escell/escell/sdk/phenotypes"
)

// Kept returns the paths of the edited files that were set aside when earlier runs in a folder were replaced.
func Kept(dir string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(dir), "*.edited*.csv") // The pattern is well formed.
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// keepEdits copies each file of the run in dir that the user has changed to the new run's folder, as NAME.edited.csv,
// NAME.edited-2.csv and so on. A file counts as changed unless the run's other files give the same bytes again.
func keepEdits(dir, to string) error {
	for name, unchanged := range map[string]func(dir string) bool{Lexicon: lexiconUnchanged, ToLabel: toLabelUnchanged, Symbols: symbolsUnchanged} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || unchanged(dir) {
			continue
		}
		kept := strings.TrimSuffix(name, ".csv") + ".edited"
		free := kept + ".csv"
		for n := 2; exists(filepath.Join(dir, free)); n++ {
			free = fmt.Sprintf("%s-%d.csv", kept, n)
		}
		if err := copyFile(filepath.Join(dir, name), filepath.Join(to, free), info.Mode().Perm()); err != nil {
			return fmt.Errorf("cannot keep your changes to %s: %w", filepath.Join(dir, name), err)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

func holds(path string, want []byte) bool {
	got, err := os.ReadFile(path)
	return err == nil && bytes.Equal(got, want)
}

func lexiconUnchanged(dir string) bool {
	var lexicon []phenotypes.Word
	sender, err := export.ReadFile(filepath.Join(dir, Sender))
	if err == nil {
		err = ReadMetadata(sender, map[string]any{"escell.lexicon": &lexicon})
	}
	return err == nil && holds(filepath.Join(dir, Lexicon), LexiconText(lexicon))
}

func toLabelUnchanged(dir string) bool {
	var record struct{ Findings phenotypes.Findings }
	if !symbolsUnchanged(dir) || ReadRecord(dir, &record) != nil {
		return false
	}
	text, err := ToLabelText(dir, record.Findings.WorthLabelling)
	return err == nil && holds(filepath.Join(dir, ToLabel), text)
}

// symbolsUnchanged sees only an added last column. The rows cannot be made again without the training table.
func symbolsUnchanged(dir string) bool {
	file, err := os.Open(filepath.Join(dir, Symbols))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	header, err := readRows(bufio.NewReader(file), []int32{headerRow})
	return err == nil && bytes.HasSuffix(header[headerRow].text, []byte(",split\n"))
}
