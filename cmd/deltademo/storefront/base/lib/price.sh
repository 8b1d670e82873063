# Prices are whole cents, so that no sum is ever rounded twice.

# subtotal adds up lines of "quantity price".
subtotal() {
	total=0
	while read -r quantity price; do
		total=$((total + quantity * price))
	done
	echo "$total"
}

# shipping is free from 50 euros on.
shipping() {
	if [ "$1" -ge 5000 ]; then
		echo 0
	else
		echo 490
	fi
}

# checkout_total is what the customer pays.
checkout_total() {
	goods=$1
	echo $((goods + $(shipping "$goods")))
}

# euros writes cents for people.
euros() {
	printf '%d.%02d EUR\n' $(($1 / 100)) $(($1 % 100))
}
