package tables

// Role is what a column is used for.
type Role string

// The roles. Only a Feature is a measurement that a model sees.
const (
	Feature  Role = "feature"
	Label    Role = "label"
	ID       Role = "id"
	Position Role = "position"
	Sample   Role = "sample"
	// Derived is a class, cluster, flag or score that a person or another program gave the cell.
	Derived Role = "derived"
	Other   Role = "other"
)

// Column tells what became of one column.
type Column struct {
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	Reason string `json:"reason"`
	// Missing counts the cells of a feature that hold no value.
	Missing int `json:"missing,omitempty"`
}

// Layout tells how a table was read.
type Layout struct {
	// Rows counts the cells.
	Rows int `json:"rows"`
	// Omitted holds the places, among all the files' rows, of those that are not cells or that repeat one.
	Omitted []int    `json:"-"`
	Columns []Column `json:"columns"`
	// Classes counts the cells of each class, when there are labels.
	Classes []Class `json:"classes,omitempty"`
	// Candidates are the columns that could serve as the label, the likeliest first.
	Candidates []Candidate `json:"label_candidates,omitempty"`
	// Notes are lines to show the user.
	Notes []string `json:"notes,omitempty"`
}

// Class is a class and the number of its cells.
type Class struct {
	Name  string `json:"name"`
	Cells int    `json:"cells"`
}

// Candidate is a column that could serve as the label.
type Candidate struct {
	Name    string  `json:"name"`
	Classes []Class `json:"classes"`
}

// RolesByName returns the role that each column's name suggests.
func RolesByName(names []string) []Role {
	roles := make([]Role, len(names))
	for i, r := range rulesFor(names...) {
		roles[i] = r.role
	}
	return roles
}
