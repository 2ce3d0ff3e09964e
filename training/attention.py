"""Does the frame that the page shows follow the object? Paste each photo into each corner of a grey canvas, and see.

python training/attention.py MODEL --from ug --to en --source val.ug --reference val.en \
    --images PICTURES --image-list val.images [--words WORD ...] [--photos N]
"""

import argparse
from collections import Counter
from pathlib import Path

from PIL import Image

from hf_vpummt import Translator
from hf_vpummt.evaluation.evaluation_set import EvaluationSet, find_pictures
from hf_vpummt.evaluation.probes.masking import word_pattern
from hf_vpummt.evaluation.probes.pictures import System
from hf_vpummt.evaluation.probes.recovery import Gaps
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.translation.picture_use import supplied_words
from hf_vpummt.vision.pictures import open_picture

SIDE = 448  # pixels of the canvas. The photo fills a quarter of it.
CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom left": (0, 1), "bottom right": (1, 1)}


def pasted(photo: Image.Image, corner: tuple[int, int]) -> Image.Image:
    """A grey canvas with the photo in one corner.

    Args:
        photo: Any picture.
        corner: Its column and row, each 0 or 1.
    """
    half = SIDE // 2
    canvas = Image.new("RGB", (SIDE, SIDE), "grey")
    canvas.paste(photo.resize((half, half)), (corner[0] * half, corner[1] * half))
    return canvas


def share_inside(box: list[float], corner: tuple[int, int]) -> float:
    """How much of a frame lies on the photo, from 0 to 1.

    Args:
        box: The frame's left, top, right and bottom.
        corner: The photo's column and row.
    """
    share = 1.0
    for start, end, place in zip(box[:2], box[2:], corner, strict=True):
        overlap = min(end, (place + 1) / 2) - max(start, place / 2)
        share *= max(overlap, 0) / (end - start)
    return round(share, 3)


def count_frames(translator: Translator, src_lang: str, cases: list[tuple[str, Path]]) -> dict[str, Counter[str]]:
    """For each corner, how many frames are shown, and where they lie. Every frame counts, whatever its word.

    Args:
        translator: The model.
        src_lang: The language of the sources.
        cases: Each is a source with a mask, and its photo.
    """
    counts = {name: Counter[str]() for name in CORNERS}
    for source, path in cases:
        photo = open_picture(path)
        pictures = translator.processor.encode_pictures([pasted(photo, corner) for corner in CORNERS.values()])
        for (name, corner), picture in zip(CORNERS.items(), pictures, strict=True):
            words = supplied_words(translator.look(source, src_lang, picture))
            shares = [share_inside(word.box, corner) for word in words]
            counts[name].update(canvases=1, framed=int(bool(words)), frames=len(words))
            counts[name].update(inside=sum(share > 0.5 for share in shares), off=shares.count(0))
    return counts


def read_cases(translator: Translator, args: argparse.Namespace) -> list[tuple[str, Path]]:
    """One masked source for each of the first pictured lines that have a word to mask.

    Args:
        translator: The model.
        args: The parsed options.
    """
    data = EvaluationSet.from_files(args.source, [args.reference], args.image_list)
    files = find_pictures(data.pictures, args.images)
    lines = [line for line, name in enumerate(data.pictures) if name in files]
    pictures = [] if args.words else translator.processor.encode_pictures(list(files.values()))
    features = {name: picture for name, picture in zip(files, pictures, strict=False) if picture}
    gaps = Gaps(System(translator, args.src_lang, args.tgt_lang, features), data, lines)
    chosen = gaps.matching(word_pattern(args.words, args.src_lang)) if args.words else gaps.picturable
    masked = {gap.line: gap.masked for gap in reversed(chosen)}
    return [(masked[line], files[gaps.data.pictures[line]]) for line in sorted(masked)[: args.photos]]


def main() -> None:
    """Print a row for each corner, and one for all."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--from", dest="src_lang", required=True)
    parser.add_argument("--to", dest="tgt_lang", required=True)
    for name in "--source", "--reference", "--images", "--image-list":
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--words", nargs="+", help="the subjects to mask (default: each line's most picturable word)")
    parser.add_argument("--photos", type=int, default=50, help="how many (default: %(default)s)")
    args = parser.parse_args()

    translator = Translator.from_pretrained(args.model)
    counts = count_frames(translator, args.src_lang, read_cases(translator, args))
    counts["all"] = sum(counts.values(), Counter[str]())
    rows = [["Photo in", "Canvases", "With a frame", "Frames", "In the right corner", "Off the photo"]]
    for name, own in counts.items():
        shares = [f"{own[kind] / own['frames']:.0%}" if own["frames"] else "-" for kind in ("inside", "off")]
        rows.append([name, str(own["canvases"]), str(own["framed"]), str(own["frames"]), *shares])
    print(align_columns(rows))
    print("A frame is in the right corner if most of it lies on the photo. One that never moves gets 25% at most.")


if __name__ == "__main__":
    main()
