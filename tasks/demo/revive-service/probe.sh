# Asks the running service for items, and fails at the first wrong reply. It runs none of the agent's files.
expect() {
    local reply
    reply=$(curl --disable --silent --max-time 10 --write-out '%{http_code}' "http://127.0.0.1:8080/items/$1" |
        head -c 1000 | tr -d '\n')
    echo "GET /items/$1: $reply"
    [ "$reply" = "$2" ] || exit 1
}

expect B-20 '{"sku": "B-20", "name": "bolt", "available": 365}200'
expect N-20 '{"sku": "N-20", "name": "nut", "available": 250}200'
expect W-08 '{"sku": "W-08", "name": "washer", "available": 0}200'
expect X-99 '{"error": "not found"}404'
