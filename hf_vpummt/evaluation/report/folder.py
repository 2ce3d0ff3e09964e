"""The `--out` folder of `vpummt evaluate`, which both directions may share."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...runtime.atomic import check_output, write_atomically
from .page import write_report
from .results import Results


class ResultsFolder:
    """The first direction has `results.json` and `report.html`. Another gets names such as `results.ug-en.json`.

    Args:
        path: The folder, which need not exist yet.
        src_lang: The source's language.
        tgt_lang: The translations'.
    """

    def __init__(self, path: Path, src_lang: str, tgt_lang: str) -> None:
        self.path = path
        self.direction = f"{src_lang}-{tgt_lang}"
        is_taken = _direction_of(path / "results.json") not in (None, self.direction)
        mark = f".{self.direction}" if is_taken else ""
        self.results = path / f"results{mark}.json"
        self.report = path / f"report{mark}.html"

    def check(self, models: Sequence[str], overwrite: bool, inputs: Iterable[Path | None]) -> None:
        """Refuse, before any work, to replace a file unasked.

        Args:
            models: Their names.
            overwrite: Whether this direction's earlier files may go.
            inputs: The files that the evaluation reads, which always stay.
        """
        inputs = list(inputs)
        for path in [self.results, self.report, *map(self._translations, models)]:
            check_output(path, overwrite, inputs)

    def write(self, results: Results, pictures: Mapping[str, Path], examples: int) -> None:
        """Write the results, each model's translations and the report.

        Args:
            results: All that was found.
            pictures: Each picture's file, by name.
            examples: How many sentences the report shows.
        """
        as_json = json.dumps(results.to_json() | results.analysis_to_json(), indent=1)
        write_atomically(self.results, f"{as_json}\n".encode())
        for name, model in results.models.items():
            write_atomically(self._translations(name), "".join(f"{line}\n" for line in model.translations).encode())
        write_report(results, self.report, pictures, examples)

    def _translations(self, model: str) -> Path:
        return self.path / f"{model.replace('/', '_')}.{self.direction}.txt"


def _direction_of(path: Path) -> str | None:
    """None where there is no file of ours. `check` then protects any other."""
    try:
        model, *_ = json.loads(path.read_bytes())["models"].values()
        return f"{model['from']}-{model['to']}"
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
