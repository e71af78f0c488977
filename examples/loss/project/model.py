from collections import Counter, defaultdict

CONTEXT = 0
SMOOTHING = 1.0


def train(text, alphabet):
    """Returns a function from the text so far to the odds of each next letter."""
    counts = defaultdict(Counter)
    for at in range(CONTEXT, len(text)):
        counts[text[at - CONTEXT : at]][text[at]] += 1

    def predict(past):
        seen = counts[past[len(past) - CONTEXT :]]
        total = seen.total() + SMOOTHING * len(alphabet)
        return {letter: (seen[letter] + SMOOTHING) / total for letter in alphabet}

    return predict
