expect "a tenth off" "$(checkout_total 6000 SPRING10)" 5400
expect "an unknown coupon" "$(checkout_total 6000 NOPE)" 6000
expect "a coupon larger than the order" "$(checkout_total 900 WELCOME)" 490
