package store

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

// cmp.Or evaluates all its arguments, so in cmp.Or(err, tx.Save(t)) the write runs after the failure.
func TestNoWriteIsALaterArgumentOfOr(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	check := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if ok && types.ExprString(call.Fun) == "cmp.Or" && slices.ContainsFunc(call.Args[1:], usesTransaction) {
				t.Errorf("%s: check each error before the next call", files.Position(call.Pos()))
			}
		}
		return nil
	}
	for _, folder := range []string{".", "../daemon"} {
		if err := filepath.WalkDir(folder, check); err != nil {
			t.Fatal(err)
		}
	}
}

func usesTransaction(argument ast.Expr) bool {
	call, ok := argument.(*ast.CallExpr)
	if !ok {
		return false
	}
	passed := slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return types.ExprString(e) == "tx" })
	return passed || strings.HasPrefix(types.ExprString(call.Fun), "tx.")
}
