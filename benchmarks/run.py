"""Time hf-vpummt beside its peers. Use a quiet machine."""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
PARTS = ["translation", "captions", "training", "extraction", "interfaces", "commands", "neighbour", "scoring"]
PARTS_WITH_DATA = ["precision", "exported"]


def arguments_of(part: str, data: Path | None) -> list[str | Path]:
    """What a part's script is given.

    Args:
        part: Its name.
        data: What `vpummt prepare multi30k` wrote, or None.
    """
    if data is None:
        return []
    if part in ("interfaces", "commands", "neighbour"):
        return [FOLDER.parent / "model_cards" / "en-ug", data / "en.jsonl", data / "ug.jsonl"]
    if part == "captions":
        return [data / "val.en"]
    return [data / "val"] if part in PARTS_WITH_DATA else []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", metavar="PART", nargs="*", help="default: all")
    parser.add_argument("--data", type=Path, help="what `vpummt prepare multi30k` wrote (default: made-up text)")
    args = parser.parse_args()
    choices = PARTS + PARTS_WITH_DATA if args.data else PARTS
    if not set(args.parts) <= set(choices):
        parser.error(f"choose from {', '.join(PARTS)}, or with --data {' and '.join(PARTS_WITH_DATA)}")
    for part in args.parts or choices:
        print(f"\n{part.capitalize()}", flush=True)
        subprocess.run([sys.executable, FOLDER / f"{part}.py", *arguments_of(part, args.data)], check=True)
