package coding

import (
	"fmt"
	"strings"

	"go.starlark.net/syntax"

	"github.com/kitbag/kitbag/internal/edit"
)

// Limits on how a Starlark program is written.
const (
	maxSyntaxDepth = 1000
	maxDigits      = 1000
)

// refuseLongNumbers runs before the parser, which takes time by the square of a number's length.
func refuseLongNumbers(source string) error {
	digits := 0
	for at, letter := range source {
		if letter < '0' || letter > '9' {
			digits = 0
			continue
		}
		digits++
		if digits > maxDigits {
			return &edit.SyntaxError{Line: 1 + strings.Count(source[:at], "\n"), Cause: fmt.Sprintf("a number has more than %d digits", maxDigits)}
		}
	}
	return nil
}

// refuseUnmeterable refuses the syntax whose cost insertCharges cannot bound.
func refuseUnmeterable(file *syntax.File) (err error) {
	for _, statement := range file.Stmts {
		depth := 0
		syntax.Walk(statement, func(node syntax.Node) bool {
			if node == nil {
				depth--
			} else if err == nil {
				depth++
				err = checkNode(node, depth)
			}
			return err == nil
		})
	}
	return err
}

func checkNode(node syntax.Node, depth int) error {
	const writeOut = "kitbag does not run the operator %s; write the value out"
	switch node := node.(type) {
	case *syntax.BinaryExpr:
		if node.Op == syntax.STAR {
			return syntax.Error{Pos: node.OpPos, Msg: fmt.Sprintf(writeOut, node.Op)}
		}
	case *syntax.AssignStmt:
		if node.Op == syntax.STAR_EQ || node.Op == syntax.PERCENT_EQ {
			return syntax.Error{Pos: node.OpPos, Msg: fmt.Sprintf(writeOut, node.Op)}
		}
		if node.Op != syntax.EQ && !isPlainTarget(node.LHS) {
			return syntax.Error{Pos: node.OpPos, Msg: fmt.Sprintf("kitbag runs %s only on a name, or on name[key]; put the key into a variable", node.Op)}
		}
	}
	if depth <= maxSyntaxDepth {
		return nil
	}
	return errSyntaxDepth
}

var errSyntaxDepth = fmt.Errorf("a statement nests more than %d levels; write it as several", maxSyntaxDepth)

// isPlainTarget reports whether the left side of += and its like can be read a second time, to be charged for.
func isPlainTarget(target syntax.Expr) bool {
	for {
		indexed, isIndexed := target.(*syntax.IndexExpr)
		if !isIndexed {
			return isNameOrLiteral(target)
		}
		if !isNameOrLiteral(indexed.Y) {
			return false
		}
		target = indexed.X
	}
}

func isNameOrLiteral(expression syntax.Expr) bool {
	switch expression.(type) {
	case *syntax.Ident, *syntax.Literal:
		return true
	}
	return false
}

// The meter's functions that insertCharges calls. No program can spell these names.
const (
	asOperand  = "<operand>"
	asReceiver = "<receiver>"
	asUpdate   = "<update>"
)

// insertCharges passes every value that an operator reads through the meter: a + b becomes <operand>(a) + <operand>(b).
func insertCharges(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.BinaryExpr:
		switch node.Op {
		case syntax.AND, syntax.OR, syntax.EQ: // the last is a named argument
		case syntax.PERCENT:
			node.X = callOf(asReceiver, node.OpPos, node.X)
		default:
			node.X, node.Y = callOf(asOperand, node.OpPos, node.X), callOf(asOperand, node.OpPos, node.Y)
		}
	case *syntax.AssignStmt:
		if node.Op != syntax.EQ {
			node.RHS = callOf(asUpdate, node.OpPos, node.LHS, node.RHS)
		}
	case *syntax.DotExpr:
		node.X = callOf(asReceiver, node.Dot, node.X)
	case *syntax.SliceExpr:
		node.X = callOf(asOperand, node.Lbrack, node.X)
	case *syntax.IndexExpr:
		node.Y = callOf(asOperand, node.Lbrack, node.Y)
	case *syntax.DictEntry:
		node.Key = callOf(asOperand, node.Colon, node.Key)
	case *syntax.CallExpr:
		for _, argument := range node.Args {
			spread, isUnary := argument.(*syntax.UnaryExpr)
			if isUnary && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
				spread.X = callOf(asOperand, spread.OpPos, spread.X)
			}
		}
	}
	return true
}

func callOf(function string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: function}, Lparen: at, Args: args, Rparen: at}
}
