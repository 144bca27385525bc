"""Typical script work: classes, generators, patterns, serialisation, sorting and compiling.

Usage: python mix.py SEED ROUNDS
"""
import heapq
import json
import pickle
import re
import struct
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

state = int(sys.argv[1])


def draw(limit: int) -> int:
    global state
    state = state * 48271 % 2147483647
    return state % limit


def make_word() -> str:
    return "".join(chr(97 + draw(26)) for _ in range(3 + draw(7)))


def make_expression(depth: int) -> str:
    if not depth:
        return "n" if draw(3) == 0 else str(draw(100))
    return f"({make_expression(depth - 1)} {'+-*|^'[draw(5)]} {make_expression(draw(depth))})"


class Order:
    def __init__(self) -> None:
        self.name, self.price = make_word(), draw(10000) / 8
        self.day = date(2020, 1, 1) + timedelta(days=draw(900))

    def __lt__(self, other: "Order") -> bool:
        return (self.day, self.name) < (other.day, other.name)

    @property
    def fields(self) -> dict[str, object]:
        return {"name": self.name, "price": self.price, "day": self.day.isoformat()}


def read_numbers(words: list[str]) -> Iterator[int]:
    for word in words:
        try:
            yield int(word, 30)
        except ValueError:
            yield len(word)


def run_round() -> int:
    orders = sorted(Order() for _ in range(120))
    text = json.dumps([order.fields for order in orders])
    by_month = defaultdict(list)
    for row in pickle.loads(pickle.dumps(json.loads(text))):
        by_month[row["day"][:7]].append(row["price"])
    words = re.findall(r'"name": "(\w+)"', text)
    paragraph = textwrap.fill(re.sub(r"[aeiou]+", lambda m: m[0].upper(), " ".join(words)), 40)
    common = Counter(paragraph).most_common(5)
    cheapest = heapq.nsmallest(8, (sum(prices) for prices in by_month.values()))
    packed = b"".join(struct.pack("<dI", price, draw(99)) for price in cheapest)
    functions = [eval(f"lambda n: {make_expression(4)}") for _ in range(4)]
    total: int = sum(function(n) for function in functions for n in read_numbers(words[:40]))
    return total + len({word[:2] for word in words}) + sum(packed) + len(repr(common))


print(sum(run_round() for _ in range(int(sys.argv[2]))) % 1000000007)
