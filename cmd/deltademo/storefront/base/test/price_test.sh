expect "a small order pays shipping" "$(checkout_total 2000)" 2490
expect "a large order ships free" "$(checkout_total 6000)" 6000
