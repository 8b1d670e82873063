set -e
for library in lib/*.sh; do
	. "./$library"
done

expect() {
	[ "$2" = "$3" ] || { echo "FAIL $1: got $2, want $3"; exit 1; }
	echo "ok   $1"
}

for tests in test/*_test.sh; do
	. "./$tests"
done
