"""A small drawn world, captioned in English and in an invented language.

The invented one is written in Georgian letters, with its verb last, its adjectives after their nouns and no articles.
Colours, shapes and grounds are all equally common and independent, so no count of words can tell which is which.
Only the pictures can.
"""

import json
import random
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image, ImageDraw
from transformers import ResNetConfig, ResNetModel

LANGUAGES = "en", "qaa"  # ISO 639 keeps qaa for private use.
SIZE = 64

COLOURS = {"red": "მირა", "blue": "ტოლუ", "yellow": "ზეკი", "white": "პანო", "purple": "გუდე", "black": "ხობი"}
SHAPES = {"ball": "დუმბ", "ring": "ველთ", "ladder": "კარშ", "cross": "ჩინგ", "fence": "ფოსკ"}
GROUNDS = {"grass": ("სალმე", "#3a9d3a"), "sand": ("ნორდი", "#d9b477"), "sea": ("ბეჟუ", "#2a8fa8")}
TIMES = {"at noon": ("ლაქო", "#bfe3ff"), "at dusk": ("ჰურა", "#d9783c")}
NUMBERS = {1: ("A", ""), 2: ("Two", " ევი")}


class Scene(NamedTuple):
    """What a picture shows and its caption says. Each field is a key of the table of that name."""

    number: int
    colour: str
    shape: str
    ground: str
    time: str

    @classmethod
    def at_random(cls, generator: random.Random) -> "Scene":
        """Any scene.

        Args:
            generator: The source of chance.
        """
        number = generator.choice([1, 1, 2])
        return cls(number, *(generator.choice(list(words)) for words in (COLOURS, SHAPES, GROUNDS, TIMES)))

    def caption(self, lang: str) -> str:
        """The scene in words.

        Args:
            lang: One of `LANGUAGES`.
        """
        if lang == "en":
            plural = "es" if self.shape.endswith("s") else "s"
            things = f"{self.shape} floats" if self.number == 1 else f"{self.shape}{plural} float"
            return f"{NUMBERS[self.number][0]} {self.colour} {things} over the {self.ground} {self.time}."
        things = f"{SHAPES[self.shape]} {COLOURS[self.colour]}{NUMBERS[self.number][1]}"
        return f"{TIMES[self.time][0]} {things} {GROUNDS[self.ground][0]} ზუ ჯამარი."

    def picture(self, generator: random.Random) -> Image.Image:
        """The scene, drawn.

        Args:
            generator: Places the horizon and the shapes.
        """
        image = Image.new("RGB", (SIZE, SIZE), TIMES[self.time][1])
        pen = ImageDraw.Draw(image)
        pen.rectangle((0, generator.randint(46, 52), SIZE, SIZE), GROUNDS[self.ground][1])
        for left in generator.sample([2, 34], self.number):
            _draw_shape(pen, self.shape, self.colour, left + generator.randint(-2, 2), generator.randint(2, 16))
        return image


def _draw_shape(pen: ImageDraw.ImageDraw, shape: str, colour: str, x: int, y: int, side: int = 27) -> None:
    box = (x, y, x + side, y + side)
    bars = range(1, side, 6)
    if shape in ("ball", "ring"):
        pen.ellipse(box, colour if shape == "ball" else None, colour, width=4)
        return
    lines = {
        "ladder": [(x, y + bar, x + side, y + bar) for bar in bars],
        "fence": [(x + bar, y, x + bar, y + side) for bar in bars],
        "cross": [box, (x, y + side, x + side, y)],
    }
    for line in lines[shape]:
        pen.line(line, colour, width=6 if shape == "cross" else 3)


def write_world(folder: Path, captions: int = 1000, tests: int = 40, seed: int = 0) -> list[Scene]:
    """Write `LANG.jsonl` for each language, `pictures/` and an untrained `backbone/`.

    No picture is captioned in both languages. Returns test scenes, which neither language has described.

    Args:
        folder: Where to write.
        captions: How many each language gets.
        tests: How many test scenes to return.
        seed: Decides the scenes, the pictures and the backbone.
    """
    generator = random.Random(seed)
    unseen = list(dict.fromkeys(Scene.at_random(generator) for _ in range(2 * tests)))[:tests]
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    for lang in LANGUAGES:
        rows: list[str] = []
        while len(rows) < captions:
            if (scene := Scene.at_random(generator)) not in unseen:
                name = f"{lang}-{len(rows)}.png"
                scene.picture(generator).save(folder / "pictures" / name)
                rows.append(json.dumps({"text": scene.caption(lang), "image": name}, ensure_ascii=False) + "\n")
        (folder / f"{lang}.jsonl").write_text("".join(rows), encoding="utf-8")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        config = ResNetConfig(embedding_size=32, hidden_sizes=[128], depths=[1], layer_type="basic")
        ResNetModel(config).save_pretrained(folder / "backbone")
    return unseen
