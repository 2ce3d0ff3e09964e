"""Reading pictures while an accelerator computes."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from .features import Picture
from .store import FeatureStore

Names = Iterable[str | None]


class ReadAhead:
    """A store's pictures, some of which a thread has read before they are wanted.

    Args:
        store: Where they are.
    """

    def __init__(self, store: FeatureStore) -> None:
        self.store = store
        self._expected: dict[str | None, Future[dict[str, Picture | None]]] = {}

    def expect(self, batches: Iterable[Names]) -> None:
        """Start to read some pictures, and forget those that were expected before.

        Args:
            batches: Their names, in the order in which they will be wanted.
        """
        self._expected = {}
        reader = ThreadPoolExecutor(1)
        for batch in batches:
            names = [name for name in batch if name and name not in self._expected]
            self._expected.update(dict.fromkeys(names, reader.submit(self._by_name, names)))
        reader.shutdown(wait=False)

    def read(self, names: Names) -> list[Picture | None]:
        """What the store's own `read` gives.

        Args:
            names: For each place in the result, a picture's name, or None to leave it None.
        """
        names = list(names)
        found = self._by_name([name for name in names if name and name not in self._expected])
        for reading in {self._expected[name] for name in names if name in self._expected}:
            found |= reading.result()
        return [found[name] if name else None for name in names]

    def _by_name(self, names: list[str]) -> dict[str, Picture | None]:
        return dict(zip(names, self.store.read(names), strict=True))
