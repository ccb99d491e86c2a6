package tripletfile

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"

	"golang.org/x/net/html/charset"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/text"
)

// element is any XML element.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

const xmlSpace = "http://www.w3.org/XML/1998/namespace"

func (e element) name() string { return e.XMLName.Space + e.XMLName.Local }

func (e element) attribute(name string) (string, bool) {
	for _, a := range e.Attributes {
		// Early RDF/XML writes rdf:about and its kin without the prefix.
		if cmp.Or(a.Name.Space, rdfSpace)+a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}

func (e element) base(outer string) string {
	if base, ok := e.attribute(xmlSpace + "base"); ok {
		return resolve(outer, base)
	}
	return outer
}

var (
	// entities finds the short forms, such as &owl;, that Protégé declares at the top of a file.
	entities = lazy.Regexp(`<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')`)
	// references finds their uses, with which one may be defined by another.
	references = lazy.Regexp(`&[\w.-]+;`)
	// declaration finds the encoding that a file names, if no byte-order mark comes before it.
	declaration = lazy.Regexp(`^<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)
)

// readXML reads RDF/XML (https://www.w3.org/TR/rdf-syntax-grammar/), and holds one child of the root at a time.
// Head is the start of the input.
func (g *graph) readXML(input io.Reader, head []byte, base string) error {
	if declared := declaration().FindSubmatch(head); declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		var err error
		if input, err = charset.NewReaderLabel(string(declared[1]), input); err != nil {
			return fmt.Errorf("%w; save it as UTF-8", err)
		}
	}
	decoder := xml.NewDecoder(text.NewKeepingReader(input))
	decoder.Entity = map[string]string{}
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for inRoot := false; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch token := token.(type) {
		case xml.Directive:
			declare(decoder.Entity, string(token))
		case xml.StartElement:
			e := element{XMLName: token.Name, Attributes: token.Attr}
			g.line, _ = decoder.InputPos()
			if e.name() == rdfSpace+"RDF" {
				base, inRoot = e.base(base), true
				continue
			}
			if e.name() == owlSpace+"Ontology" && !inRoot {
				return errors.New("it is OWL/XML; save it as RDF/XML or Turtle")
			}
			if e.XMLName.Space == "" {
				return fmt.Errorf("line %d: the element <%s> has no namespace, so this is not RDF/XML; save it as RDF/XML or Turtle", g.line, e.XMLName.Local)
			}
			e.Attributes = nil
			err = decoder.DecodeElement(&e, &token)
			g.node(e, base)
		}
		if _, malformed := errors.AsType[*xml.SyntaxError](err); malformed {
			return fmt.Errorf("it is not RDF/XML: %w", err)
		}
		if err != nil {
			return err
		}
	}
}

// declare adds the entities of a document type. A long one is left undefined, so that none can grow without bound.
func declare(defined map[string]string, doctype string) {
	const maxLength = 500
	for _, match := range entities().FindAllStringSubmatch(doctype, -1) {
		value := references().ReplaceAllStringFunc(match[2]+match[3], func(reference string) string {
			return cmp.Or(defined[reference[1:len(reference)-1]], html.UnescapeString(reference))
		})
		if len(value) <= maxLength {
			defined[match[1]] = value
		}
	}
}

// node reads an element that stands for a resource, and returns the resource.
func (g *graph) node(e element, base string) string {
	base = e.base(base)
	subject := g.identify(e, base, "about")
	if id, ok := e.attribute(rdfSpace + "ID"); ok {
		subject = resolve(base, "#"+id)
	}
	if e.name() != rdfSpace+"Description" {
		g.add(subject, rdfSpace+"type", e.name())
	}
	return g.describe(subject, e, base)
}

func (g *graph) identify(e element, base, attribute string) string {
	if iri, ok := e.attribute(rdfSpace + attribute); ok {
		return resolve(base, iri)
	}
	if id, ok := e.attribute(rdfSpace + "nodeID"); ok {
		return "_:" + id
	}
	return g.blank()
}

// properties returns the attributes that state something of a resource.
func (e element) properties() []xml.Attr {
	return slices.DeleteFunc(slices.Clone(e.Attributes), func(a xml.Attr) bool {
		return a.Name.Space == "" || a.Name.Space == "xmlns" || a.Name.Space == xmlSpace ||
			a.Name.Space == rdfSpace && slices.Contains([]string{"about", "ID", "nodeID", "resource", "parseType", "datatype"}, a.Name.Local)
	})
}

// describe reads an element's attributes and children as properties of the subject, and returns the subject.
func (g *graph) describe(subject string, e element, base string) string {
	for _, a := range e.properties() {
		if a.Name.Space+a.Name.Local == rdfSpace+"type" {
			g.add(subject, rdfSpace+"type", resolve(base, a.Value))
		} else {
			g.add(subject, a.Name.Space+a.Name.Local, `"`+a.Value)
		}
	}
	items := 0
	for _, child := range e.Children {
		predicate := child.name()
		if predicate == rdfSpace+"li" {
			items++
			predicate = rdfSpace + "_" + strconv.Itoa(items)
		}
		object := g.object(child, child.base(base))
		g.add(subject, predicate, object)
		if id, reified := child.attribute(rdfSpace + "ID"); reified {
			node := resolve(child.base(base), "#"+id)
			g.add(node, rdfSpace+"type", rdfSpace+"Statement")
			g.add(node, rdfSpace+"subject", subject)
			g.add(node, rdfSpace+"predicate", predicate)
			g.add(node, rdfSpace+"object", object)
		}
	}
	return subject
}

// object reads the value of a property's element.
func (g *graph) object(e element, base string) string {
	_, named := e.attribute(rdfSpace + "resource")
	_, blank := e.attribute(rdfSpace + "nodeID")
	switch form, _ := e.attribute(rdfSpace + "parseType"); {
	case form == "Resource":
		return g.describe(g.blank(), e, base)
	case form == "Collection":
		items := make([]string, len(e.Children))
		for i, child := range e.Children {
			items[i] = g.node(child, base)
		}
		return g.list(items)
	case form != "":
	case len(e.Children) > 0:
		return g.node(e.Children[0], base)
	case named || blank || len(e.properties()) > 0:
		return g.describe(g.identify(e, base, "resource"), e, base)
	}
	return `"` + e.Text
}
