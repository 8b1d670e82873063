# The check of the night's project. Two changes that each pass can fail it together, by taking one migration's number.
set -eu
cat lib/*.sh | sh -n
if grep '^<<<<<<<' CHANGES; then exit 1; fi
if ls migrations | cut -d- -f1 | sort | uniq -d | grep .; then exit 1; fi
