package config

// Sweep is the content of a sweep's TOML file.
type Sweep struct {
	Tables   []string       `json:"tables" help:"the tables of cells to train on, counted from the sweep file's folder"`
	Triplets string         `json:"triplets" help:"a file of triplets to train on, in place of tables"`
	Image    string         `json:"image" help:"an image whose pixels to train on, in place of tables"`
	Mask     string         `json:"mask" help:"the image's mask; without one the agents map its regions"`
	Channels []string       `json:"channels" help:"the names of all the image's channels, if it has none of its own"`
	Seeds    []uint64       `json:"seeds" help:"each point is trained once with each seed"`
	Points   int            `json:"points" help:"draw this many points at random; 0 tries the whole grid"`
	Metric   string         `json:"metric" help:"the validation figure, or a part's own such as game/accuracy, that picks the best point, where higher is better; by default macro_f1, identification, mrr or reconstruction"`
	Settings map[string]any `json:"settings" help:"what all trials share, as in a file for --config"`
	Search   map[string]any `json:"search" help:"for each setting to vary, a list of values or a range such as {min = 0.001, max = 0.1, log = true}"`
}

// DefaultSweep returns the values of what a file leaves out.
func DefaultSweep() Sweep { return Sweep{Seeds: []uint64{0, 1, 2}} }
