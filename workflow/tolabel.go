package workflow

import (
	"path/filepath"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/phenotypes"
)

// writeToLabel lists the cells most worth labelling.
func writeToLabel(dir string, findings *phenotypes.Findings) error {
	if findings == nil || len(findings.WorthLabelling) == 0 {
		return nil
	}
	text, err := runfolder.ToLabelText(dir, findings.WorthLabelling)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, runfolder.ToLabel), text)
}
