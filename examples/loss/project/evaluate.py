"""Prints the model's loss, in nats a character, on text that it was not trained on."""

import math
import random

from model import train

WORDS = ["the", "night", "is", "long", "and", "a", "branch", "grows", "by", "morning", "when", "checks", "pass"]
ALPHABET = sorted(set(" ".join(WORDS)))

training, validation = (" ".join(random.Random(seed).choices(WORDS, k=size)) for seed, size in ((1, 2_000), (2, 300)))
predict, loss = train(training, ALPHABET), 0.0
for at, actual in enumerate(validation):
    odds = predict(validation[:at])
    if min(odds.values()) <= 0 or not math.isclose(sum(odds[letter] for letter in ALPHABET), 1):
        raise SystemExit("The predictions are not a probability distribution.")
    loss -= math.log(odds[actual])
print(loss / len(validation))
