//go:build cgo

package main

import (
	"regexp"
	"strings"
)

// hostNames gives what a host sets in place of each of the command's flags.
var hostNames = map[string]string{
	"force": "force", "resume": "resume", "any-scale": "any_scale", "as-is": "as_is", "cell-types": "cell_types", "mask": "mask", "channels": "channels",
	"plugin": "plugins", "by": "by", "samples": "samples", "measurements": "measurements", "run": "run", "nuclei": "nuclei", "grow": "grow", "from": "from",
	"label": "table.label", "group": "table.group", "features": "table.features", "ignore": "table.ignore",
	"labels": "table.labels", "decimal": "table.decimal", "sheet": "table.sheet", "compensate": "table.compensate",
}

// Quoted text is the user's own, such as a column's name.
var quoteOrFlag = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?:^|[ (])--[a-z]+(?:-[a-z]+)*\b`)

// reword fits a message of the command's to a host. It drops each remedy that needs a flag for which a host has nothing.
func reword(message string) string {
	var kept []string
	for i, clause := range strings.Split(message, "; ") {
		foreign := false
		clause = quoteOrFlag.ReplaceAllStringFunc(clause, func(found string) string {
			before, flag, _ := strings.Cut(found, "--")
			if name := hostNames[flag]; name != "" && found[0] != '"' {
				return before + "`" + name + "`"
			}
			foreign = foreign || found[0] != '"'
			return found
		})
		if i == 0 || !foreign {
			kept = append(kept, clause)
		}
	}
	return strings.Join(kept, "; ")
}
