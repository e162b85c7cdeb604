package configfile

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/gosource"
)

// EditLiterals makes the changes in the literal that Default returns, and touches nothing else in it.
func (p *Package) EditLiterals(changes []Change) error {
	for _, change := range changes {
		if err := p.editLiteral(change); err != nil {
			return err
		}
	}
	return nil
}

func (p *Package) editLiteral(change Change) error {
	current, err := p.configLiteral()
	if err != nil {
		return err
	}
	path, reached := change.Path(), rootOf(change.after.answers.Config)
	for i, segment := range path {
		parent := reached
		reached = parent.child(segment)
		if segment.Element != "" {
			current, err = p.element(current, segment.Element)
			if err != nil {
				return err
			}
			continue
		}

		entry := gosource.Entry(current.CompositeLit, segment.Field)
		switch {
		case entry == nil && !reached.isWritten():
			return nil
		case entry == nil:
			return p.insert(current, reached, parent.fields())
		case i == len(path)-1:
			return p.rewrite(current.file, entry, change)
		}
		if current, err = p.literalOf(current.file, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (v value) child(segment Segment) value {
	children := v.fields
	if segment.Element != "" {
		children = v.elements
	}
	index := slices.IndexFunc(children(), func(child value) bool { return child.name() == segment.Field+segment.Element })
	return children()[index]
}

func (p *Package) configLiteral() (literal, error) {
	file, declaration := p.declaration("Default")
	if declaration == nil {
		return literal{}, ErrNotFound
	}
	for node := range ast.Preorder(declaration) {
		found, isLiteral := node.(*ast.CompositeLit)
		if isLiteral && found.Type != nil && types.ExprString(found.Type) == "settings.Config" {
			return literal{found, file}, nil
		}
	}
	return literal{}, ErrNotFound
}

// element finds the literal of the item that has this name in a list.
func (p *Package) element(list literal, name string) (literal, error) {
	for _, item := range list.Elts {
		found, err := p.literalOf(list.file, item)
		if err != nil {
			continue
		}
		if entry := gosource.Entry(found.CompositeLit, "Name"); entry != nil {
			if written, _ := gosource.StringOf(entry.Value); written == name {
				return found, nil
			}
		}
	}
	return literal{}, ErrNotFound
}

// insert adds a field to a literal, before the first one that follows it in the struct.
func (p *Package) insert(into literal, field value, siblings []value) error {
	index := slices.IndexFunc(siblings, func(sibling value) bool { return sibling.name() == field.name() })
	isOneLine := !strings.Contains(into.file.Text(into), "\n")
	if isOneLine && len(into.Elts) > 0 {
		end := into.file.Offset(into.Elts[len(into.Elts)-1].End())
		return p.replace(into.file, gosource.Span{Start: end, End: end}, ", "+field.name()+": "+field.code(nil))
	}
	for _, later := range siblings[index+1:] {
		if entry := gosource.Entry(into.CompositeLit, later.name()); entry != nil {
			return p.insertLine(into.file, into.file.Item(entry).Start, field.entry(nil))
		}
	}
	return p.add(into, field.entry(nil))
}

func (p *Package) rewrite(file *gosource.File, entry *ast.KeyValueExpr, change Change) error {
	switch {
	case change.removes():
		return p.replace(file, file.Item(entry), "")
	case !change.ChangesValue():
		return nil
	case change.after.isNamedList() && change.before.Len() > 0:
		list, err := p.literalOf(file, entry.Value)
		if err != nil {
			return err
		}
		return p.rewriteList(list, change)
	default:
		return p.replace(file, file.SpanOf(entry.Value), change.after.code(nil))
	}
}

// rewriteList adds, removes and reorders items. Each one that stays keeps its own text and comments.
func (p *Package) rewriteList(list literal, change Change) error {
	earlier := namesOf(change.before)
	if len(earlier) != len(list.Elts) {
		return ErrNotFound
	}
	var items strings.Builder
	for _, element := range change.after.elements() {
		index := slices.Index(earlier, element.name())
		if index < 0 {
			items.WriteString(element.body(nil) + ",\n")
			continue
		}
		text := list.file.Slice(list.file.Item(list.Elts[index]))
		if !strings.HasSuffix(text, "\n") {
			text = strings.TrimSuffix(text, ",") + ",\n"
		}
		items.WriteString(text)
	}

	// Comments that belong to no item stay at the end of the list.
	rest := list.file.Slice(gosource.Span{Start: 0, End: list.file.Offset(list.Rbrace)})
	for _, item := range slices.Backward(list.Elts) {
		span := list.file.Item(item)
		rest = rest[:span.Start] + rest[span.End:]
	}
	inside := gosource.Span{Start: list.file.Offset(list.Lbrace) + 1, End: list.file.Offset(list.Rbrace)}
	return p.replace(list.file, inside, "\n"+items.String()+strings.TrimLeft(rest[inside.Start:], " \t\n"))
}
