#!/bin/sh
# Prints the takings of all shops, less refunds. It expects the sales volume to be mounted at /srv/sales.
set -e
cd /srv/sales
awk -F, 'FNR > 1 { total += ($2 == "refund" ? -$3 : $3) } END { print total }' shop-*.csv
