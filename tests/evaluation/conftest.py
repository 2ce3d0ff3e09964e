import random

import pytest

from hf_vpummt.cli import main

VOCABULARY = "A the dog dogs runs running he she his her park, ball. red (big) man's in on 3.5"


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write_lines


@pytest.fixture
def command(capsys):
    """Run `vpummt` in this process, and return what it printed."""

    def run(*words):
        status = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capsys):
    """Run `vpummt` on bad input, and return its one line of complaint."""

    def run(*words):
        assert main(list(map(str, words))) == 1
        printed = capsys.readouterr()
        assert not printed.out
        assert printed.err.count("\n") == 1
        return printed.err

    return run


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
