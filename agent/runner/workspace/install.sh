# Makes the current folder a repository that borrows objects, or mends one that was. No file outside .git is changed,
# unless there is none, and then they are checked out.
put() {
	if [ -e "$1" ] || [ -L "$1" ]; then rm -rf "$1"; fi
	printf %s "$2" >"$1"
}

if [ -L .git ] || [ -f .git ]; then rm -f .git; fi
if [ -d .git ]; then
	[ -w .git ] || chmod -R u+rwX .git
	find .git -name '*.lock' -type f -exec rm -f {} +
	rm -f .git/commondir
fi
mkdir -p .git/objects/info .git/refs/heads .git/info .git/hooks

if [ ! -f .git/objects/info/alternates ] || [ "$(cat .git/objects/info/alternates)" != "$objects" ]; then
	put .git/objects/info/alternates "$objects
"
fi
if [ -n "$shallow" ]; then put .git/shallow "$shallow"; fi
if [ ! -f .git/config ] || ! git config --file .git/config delta.workspace >/dev/null 2>&1; then
	put .git/config "$config"
	put .git/info/exclude "$excludes"
	put .git/info/attributes "$attributes"
fi

if [ ! -f .git/HEAD ] || ! git cat-file -e 'HEAD^{commit}' 2>/dev/null; then
	if [ ! -f .git/packed-refs ]; then put .git/packed-refs "$refs"; fi
	if [ -z "$branch" ]; then
		put .git/HEAD "$commit
"
	else
		put .git/HEAD "ref: $branch
"
		if ! git cat-file -e 'HEAD^{commit}' 2>/dev/null; then
			mkdir -p ".git/${branch%/*}"
			put ".git/$branch" "$commit
"
		fi
	fi
fi

if [ ! -f .git/index ] || ! git ls-files >/dev/null 2>&1; then
	rm -rf .git/index
	if [ "$(ls -A)" = .git ]; then git read-tree --reset -u HEAD; else git read-tree HEAD; fi
fi
