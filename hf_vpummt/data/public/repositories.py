"""A public data set's files: from a local copy, or downloaded at a pinned commit and checked."""

import hashlib
import logging
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import yaml
from huggingface_hub.constants import HF_HOME

from ...errors import InputError
from ...runtime.atomic import write_atomically
from ...text.cleaning import clean_text
from ..readers.lines import read_lines

logger = logging.getLogger(__name__)

GITHUB = "https://raw.githubusercontent.com"
DOWNLOAD_CACHE = Path(HF_HOME, "vpummt", "downloads")


@dataclass(frozen=True)
class Repository:
    """A data set on GitHub.

    Args:
        name: Its key in `repositories.yaml`, and the option that gives `folder`.
        repository: `OWNER/NAME`.
        commit: The one that is downloaded.
        files: The SHA-256 of each file, by its path.
        folder: A local clone, to read in place of downloading.
        mirror: The server to download from.
    """

    name: str
    repository: str
    commit: str
    files: dict[str, str]
    folder: Path | None = None
    mirror: str = GITHUB

    @classmethod
    def pinned(cls, name: str, folder: Path | None = None, mirror: str = GITHUB) -> "Repository":
        """One of those in `repositories.yaml`.

        Args:
            name: Its key there.
            folder: A local clone.
            mirror: The server to download from.
        """
        pins = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
        return cls(name, **pins[name], folder=folder, mirror=mirror)

    def lines(self, path: str) -> list[str]:
        """A file's cleaned lines.

        Args:
            path: Within the repository.
        """
        file = self._download(path) if self.folder is None else self._local(self.folder / path)
        return [clean_text(line) for line in read_lines(file)]

    def _local(self, file: Path) -> Path:
        for candidate in (file, file.with_name(file.name.removesuffix(".gz"))):
            if candidate.is_file():
                return candidate
        raise InputError(f"{file}: no such file; --{self.name} takes a clone of github.com/{self.repository}")

    def _download(self, path: str) -> Path:
        file = DOWNLOAD_CACHE / self.repository / self.commit / path
        if file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == self.files[path]:
            return file
        url = f"{self.mirror.rstrip('/')}/{self.repository}/{self.commit}/{path}"
        remedy = f"try again, or clone github.com/{self.repository} and give its folder with --{self.name}"
        logger.info(f"Downloading {url}")
        try:
            with urlopen(url, timeout=30) as response:
                content = response.read()
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(f"{url}: cannot be downloaded ({error}); {remedy}") from None
        if hashlib.sha256(content).hexdigest() != self.files[path]:
            raise InputError(f"{url}: the checksum is wrong; {remedy}")
        write_atomically(file, content)
        return file
