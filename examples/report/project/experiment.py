"""How often each strategy wins the three-door game."""

import json
import random


def results(games=10_000):
    chance = random.Random(7)
    stays = sum(int(3 * chance.random()) == int(3 * chance.random()) for _ in range(games))
    return {"stay": stays / games, "switch": (games - stays) / games}


if __name__ == "__main__":
    print(json.dumps(results()))
