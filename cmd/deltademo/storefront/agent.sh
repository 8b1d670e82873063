# Stands in for a coding agent. It reads its prompt, and goes by what its workspace holds.
set -e
prompt=$(cat)
attempts=$(dirname "$0")

if [ ! -e lib/coupon.sh ] && echo "$prompt" | grep -q 'coupons at checkout'; then
	cp -R "$attempts/first/." .
	subject="Apply a coupon at checkout"
	summary="Coupons now come off the goods before shipping is worked out. SPRING10 takes a tenth, and WELCOME 15 euros."
elif grep -qs 'echo 1500' lib/coupon.sh; then
	cp -R "$attempts/second/." .
	subject="Never discount more than the order"
	summary="A coupon now takes off at most what the goods cost, as you asked. A test covers a 9 euro order with WELCOME."
else
	mkdir -p notes
	echo "Run $DELTA_RUN was here." >>"notes/$DELTA_TASK_ID.md"
	subject="Note the request"
	summary="This agent is a script, so it only left a note."
fi

git add --all
git commit --quiet --no-verify --message "$subject"
echo "$summary"
