"""A sample API on this machine, with an order every ten minutes. Run it: python shop_api.py"""

import json
import math
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SECONDS_BETWEEN_ORDERS = 600
PAGE_SIZE = 50
BAD_DAY = date(2026, 3, 13)
"""On this day, every other order has no amount."""


def order(id: int) -> dict[str, object]:
    placed_at = datetime.fromtimestamp(id * SECONDS_BETWEEN_ORDERS, UTC)
    has_amount = id % (2 if placed_at.date() == BAD_DAY else 72)
    return {
        "id": id,
        "placed_at": placed_at.isoformat(),
        "region": ("north", "south")[id % 2],
        "amount": f"{id % 9 + 1}.10" if has_amount else None,
    }


class Orders(BaseHTTPRequestHandler):
    """Answers GET /orders?from=TIME&to=TIME&page=N."""

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        first, end = (
            math.ceil(datetime.fromisoformat(query[key]).timestamp() / SECONDS_BETWEEN_ORDERS)
            for key in ("from", "to")
        )
        ids, start = range(first, end), (int(query["page"]) - 1) * PAGE_SIZE
        # Like many real ones, this API repeats the last order of a page on the next.
        orders = [order(id) for id in ids[max(start - 1, 0) : start + PAGE_SIZE]]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps({"pages": math.ceil(len(ids) / PAGE_SIZE), "orders": orders}).encode()
        )


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8765), Orders).serve_forever()
