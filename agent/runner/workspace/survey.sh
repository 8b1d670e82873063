# Prints the state of a repository, as lines of a word and a value, and copies its index for a snapshot.
folder=$(git rev-parse --absolute-git-dir)
echo "folder $folder"
rm -f "$folder/delta-index" "$folder/delta-index.lock"
if [ -f "$folder/index" ]; then cp -p "$folder/index" "$folder/delta-index"; fi

git log -1 --no-notes --format='head %H%ntree %T%ndate %ct%nsubject %s' HEAD -- 2>/dev/null || true
echo "branch $(git symbolic-ref --quiet HEAD || true)"
git for-each-ref --format='tip %(objectname) the branch %(refname:lstrip=2)' refs/heads
git log --walk-reflogs --no-notes --format='tip %H the stash "%gs"' refs/stash -- 2>/dev/null || true
git worktree list --porcelain | sed -n 's/^HEAD \(.*[^0].*\)/tip \1 the HEAD of a worktree/p'
git for-each-ref --format='remote %(objectname)' refs/remotes

if [ -d "$folder/rebase-merge" ] || [ -d "$folder/rebase-apply" ]; then
	echo "operation rebase"
elif [ -d "$folder/sequencer" ]; then
	echo "operation series of cherry-picks or reverts"
elif [ -f "$folder/MERGE_HEAD" ]; then
	echo "operation merge"
	sed 's/^/merging /' "$folder/MERGE_HEAD"
elif [ -f "$folder/CHERRY_PICK_HEAD" ]; then
	echo "operation cherry-pick"
elif [ -f "$folder/REVERT_HEAD" ]; then
	echo "operation revert"
elif [ -f "$folder/BISECT_START" ]; then
	echo "operation bisection"
fi
