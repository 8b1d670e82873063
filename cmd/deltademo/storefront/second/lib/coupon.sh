# discount is what a coupon takes off an amount, and never more than that.
discount() {
	case $2 in
	SPRING10) echo $(($1 * 10 / 100)) ;;
	WELCOME) echo $(($1 < 1500 ? $1 : 1500)) ;;
	*) echo 0 ;;
	esac
}
