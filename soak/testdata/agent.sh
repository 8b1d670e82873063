# The agent of the night's test. It keeps its own record in $NIGHT, to be compared with what Delta kept.
set -eu
prompt=$(cat)
echo "$DELTA_HOME" >> "$NIGHT/starts"
if [ -e "$NIGHT/dry" ]; then
	echo "Usage limit reached"
	exit 1
fi
read -r name habit needs < "$NIGHT/tasks/$DELTA_TASK_ID"
part=parts/$name
told() { case $prompt in *"$1"*) ;; *) return 1 ;; esac; }

for need in $needs; do
	[ -f "parts/$need" ] || echo "$name started without $need" >> "$NIGHT/complaints"
done

step="<step $name $DELTA_RUN>"
echo "$step" >> "$part"
echo "$step" >> "$NIGHT/steps"
printf '%s\n' "$prompt" | grep -o "<word $name [0-9]*>" >> "$part" || [ $? = 1 ]
sleep 1

case $habit in
asks)
	if ! told "Blue. <word $name"; then
		deltad decision ask "Which colour has $name?"
		exit
	fi ;;
breaks)
	if told "The project's check failed"; then echo true; else echo 'if'; fi > "lib/$name.sh" ;;
conflicts)
	grep -v -e '^<<<<<<<' -e '^=======' -e '^>>>>>>>' -e "^$name\$" CHANGES > CHANGES.new
	echo "$name" >> CHANGES.new
	mv CHANGES.new CHANGES ;;
clashes)
	rm -f migrations/*-"$name"
	touch "migrations/$(ls migrations | wc -l)-$name" ;;
drafts)
	if told "Drop the draft. <word $name"; then rm -f "draft-$name"; else touch "draft-$name"; fi ;;
untidy)
	exit ;;
esac
git add --all
git commit --quiet --allow-empty --message "Work on $name"
