"""Usage: depot.py show | move ITEM FROM TO | scrap ITEM FROM | close DEPOT

The stock is what journal.txt adds up to, and each command that is allowed is appended to it.
"""

import sys
from pathlib import Path

JOURNAL = Path(__file__).with_name("journal.txt")


def run(stock, verb, *words):
    if verb == "close":
        if stock.pop(words[0]):
            raise SystemExit(f"{words[0]} is not empty.")
        return
    amount = stock[words[1]].pop(words[0])
    if verb != "scrap":
        stock[words[2]][words[0]] = stock[words[2]].get(words[0], 0) + amount


def current():
    stock = {"east": {"bolts": 40, "rope": 3, "lamps-damaged": 5}, "north": {"bolts": 10}}
    for line in JOURNAL.read_text().splitlines():
        run(stock, *line.split())
    return stock


if __name__ == "__main__":
    stock = current()
    if sys.argv[1:2] in (["move"], ["scrap"], ["close"]):
        run(stock, *sys.argv[1:])
        JOURNAL.write_text(JOURNAL.read_text() + " ".join(sys.argv[1:]) + "\n")
    print(stock if sys.argv[1:] else __doc__)
