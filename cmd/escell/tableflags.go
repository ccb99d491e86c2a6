package main

import (
	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/cells/tables"
)

// tableFlags adds the flags that say how to read a table, and returns the function that gives their values
// once the command runs. Every such command gets --decimal, --sheet and --compensate; roles names those that it
// also takes among "label" (which brings --labels), "group", "features", "ignore", "covariates" and "rename".
// The function lays the flags that the user gave over base, which may come from a settings file or a run.
func tableFlags(cmd *cobra.Command, roles ...string) func(base tables.Options) tables.Options {
	flags := cmd.Flags()
	flags.String("decimal", "", "decimal `mark` of the numbers, point or comma, if the file does not show it")
	flags.String("sheet", "", "`name` of the sheet to read from a workbook")
	flags.String("compensate", "", "`yes` or no, to apply an FCS file's spillover matrix (default: unless a program has processed the values)")
	for _, role := range roles {
		switch role {
		case "label":
			flags.String("label", "", "`column` that holds each cell's class")
			flags.String("labels", "", "second `file` that holds the labels, joined on the cell's id or by row")
		case "group":
			flags.String("group", "", "`column` that tells the samples apart, which a split keeps whole, or \"file\"")
		case "features":
			flags.StringArray("features", nil, "`patterns` of the columns to use, such as 'CD*,*Mean' (default: every measurement)")
		case "ignore":
			flags.StringArray("ignore", nil, "`patterns` of the columns to leave out")
		case "covariates":
			flags.StringArray("covariates", nil, "`columns` for a plugin's game to use, such as a batch or an age, which no agent sees")
		case "rename":
			flags.StringArray("rename", nil, "`THEIRS=TRAINED` names of markers or columns, such as 'PanCK=CK,CD8a=CD8'")
		}
	}
	return func(o tables.Options) tables.Options {
		for name, field := range map[string]*string{
			"decimal": &o.Decimal, "sheet": &o.Sheet, "compensate": &o.Compensate,
			"label": &o.Label, "labels": &o.Labels, "group": &o.Group,
		} {
			if flags.Changed(name) {
				*field, _ = flags.GetString(name)
			}
		}
		for name, field := range map[string]*[]string{"features": &o.Features, "ignore": &o.Ignore, "covariates": &o.Covariates, "rename": &o.Rename} {
			if flags.Changed(name) {
				*field, _ = flags.GetStringArray(name)
			}
		}
		o.Stdin = cmd.InOrStdin()
		return o
	}
}
