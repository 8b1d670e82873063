// Package style_test holds the rules of plain Go that no linter has.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// eachNode visits every node of the module's Go files.
func eachNode(t *testing.T, visit func(ast.Node, *token.FileSet)) {
	t.Helper()
	const root = ".."
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && isIgnoredByGo(entry.Name()) {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			visit(node, files)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func isIgnoredByGo(folder string) bool {
	return folder == "testdata" || strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_")
}

// In "if t.Parked = false; t.Done() {" a reader sees a condition, and misses the write.
func TestAHeaderOnlyDeclares(t *testing.T) {
	t.Parallel()
	eachNode(t, func(node ast.Node, files *token.FileSet) {
		first := headerStatement(node)
		if first == nil {
			return
		}
		assignment, ok := first.(*ast.AssignStmt)
		if !ok || assignment.Tok != token.DEFINE {
			t.Errorf("%s: move this statement out of the header, to a line of its own", files.Position(first.Pos()))
		}
	})
}

func headerStatement(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.ForStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

// cmp.Or evaluates all its arguments, so in cmp.Or(err, tx.Save(t)) the write runs after the failure.
func TestNoWriteIsALaterArgumentOfOr(t *testing.T) {
	t.Parallel()
	eachNode(t, func(node ast.Node, files *token.FileSet) {
		call, ok := node.(*ast.CallExpr)
		if ok && types.ExprString(call.Fun) == "cmp.Or" && slices.ContainsFunc(call.Args[1:], hasEffects) {
			t.Errorf("%s: check each error before the next call", files.Position(call.Pos()))
		}
	})
}

// hasEffects reports whether an argument is a call that is given a transaction or a context.
func hasEffects(argument ast.Expr) bool {
	call, ok := argument.(*ast.CallExpr)
	if !ok {
		return false
	}
	passed := slices.ContainsFunc(call.Args, func(e ast.Expr) bool {
		name := types.ExprString(e)
		return name == "tx" || name == "ctx"
	})
	return passed || strings.HasPrefix(types.ExprString(call.Fun), "tx.")
}
