import random

import pytest

VOCABULARY = "A the dog dogs runs running he she his her park, ball. red (big) man's in on 3.5"


@pytest.fixture
def corpus():
    """Two references for each of 60 sentences, a close system and a poor one."""
    generator = random.Random(0)
    words = VOCABULARY.split()

    def garble(sentence, rate):
        kept = [generator.choice(words) if generator.random() < rate else word for word in sentence.split()]
        cut = generator.randrange(len(kept))
        return " ".join(kept[cut:] + kept[:cut] if generator.random() < rate else kept[: cut + 8])

    first = [" ".join(generator.choices(words, k=generator.randint(4, 16))) for _ in range(60)]
    rates = {"second": 0.3, "close": 0.2, "poor": 0.6}
    return {"first": first, **{name: [garble(line, rate) for line in first] for name, rate in rates.items()}}
