package tripletfile

import (
	"strings"

	"github.com/escell/escell/internal/lazy"
)

// iriParts splits a reference into its scheme, authority, path, query and fragment, as in RFC 3986, appendix B.
var iriParts = lazy.Regexp(`(?s)^([^:/?#]+:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?`)

// resolve makes a relative IRI absolute by RFC 3986, section 5.2. Package net/url would also percent-encode it,
// which makes another name of it.
func resolve(base, reference string) string {
	if at := strings.IndexAny(reference, ":/?#"); base == "" || at > 0 && reference[at] == ':' {
		return reference
	}
	b, r := iriParts().FindStringSubmatch(base), iriParts().FindStringSubmatch(reference)
	authority, path, query := b[2], r[3], r[4]
	switch {
	case r[2] != "":
		authority = r[2]
	case path == "" && query == "":
		return b[1] + authority + b[3] + b[4] + r[5]
	case path == "":
		return b[1] + authority + b[3] + query + r[5]
	case path[0] == '/':
	case authority != "" && b[3] == "":
		path = "/" + path
	default:
		path = b[3][:strings.LastIndex(b[3], "/")+1] + path
	}
	return b[1] + authority + withoutDotSegments(path) + query + r[5]
}

func withoutDotSegments(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 1 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return strings.Join(kept, "/")
}
