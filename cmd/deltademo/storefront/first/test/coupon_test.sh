expect "a tenth off" "$(checkout_total 6000 SPRING10)" 5400
expect "an unknown coupon" "$(checkout_total 6000 NOPE)" 6000
