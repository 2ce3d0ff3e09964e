"""The page's addresses. The server keeps nothing between requests, so nothing can expire."""

import re
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...data.sheets import write_sheet
from ...errors import InputError
from ...runtime.templates import html_templates
from ...text.language_names import language_name
from ...text.languages import text_direction
from ...vision.pictures import MAX_PICTURE_PIXELS
from ...vision.thumbnails import thumbnail_uri
from . import limits
from .desk import Desk
from .examples import Examples
from .uploads import columns_of, on_disk, open_upload

PREVIEW_SIDE = 480  # pixels
# The browser itself then refuses any other host, and any script but the page's own.
POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; "
    "base-uri 'none'; form-action 'none'"
)

_LINE_BREAK = re.compile(r"\r\n?|\n")
_DOWNLOAD = "application/octet-stream"


class Site:
    """Serves the page, and answers its forms.

    Args:
        desk: Does the translating.
        examples: What the page offers to try.
    """

    def __init__(self, desk: Desk, examples: Examples) -> None:
        self.desk = desk
        self.examples = examples
        self.templates = html_templates(__package__)
        self.templates.filters |= {"direction": text_direction, "name": language_name}

    def routes(self) -> list[Route]:
        """What to put before Gradio's own."""
        return [
            Route("/", self._page),
            _form_route("/page/picture", self._preview, limits.PICTURE_BYTES),
            _form_route("/page/text", self._translate_text, limits.PICTURE_BYTES),
            _form_route("/page/columns", self._columns, limits.FILE_BYTES),
            _form_route("/page/file", self._translate_file, limits.FILE_BYTES),
            _form_route("/page/copy", self._translated_copy, limits.FILE_BYTES),
            _form_route("/page/sheet", self._sheet, 0),
        ]

    def _page(self, request: Request) -> Response:
        config = self.desk.config
        nonce = secrets.token_urlsafe()
        page = self.templates.get_template("page.html.jinja").render(
            config=config,
            captions=(config.training_summary or {}).get("captions") or {},
            examples=self.examples,
            limits=limits,
            megapixels=MAX_PICTURE_PIXELS // 1_000_000,
            nonce=nonce,
        )
        return HTMLResponse(page, headers={"Content-Security-Policy": POLICY.format(nonce=nonce)})

    def _preview(self, form: FormData) -> Response:
        """A browser cannot show every picture that the model can read, such as a phone's HEIC."""
        with on_disk(form.get("picture"), limits.PICTURE_BYTES) as path:
            return PlainTextResponse(thumbnail_uri(path, PREVIEW_SIDE))

    def _translate_text(self, form: FormData) -> Response:
        lines = _LINE_BREAK.split(_text(form, "text").rstrip())
        numbers = range(1, len(lines) + 1)
        if "picture" not in form:
            return self._results(form, lines, numbers)
        with on_disk(form["picture"], limits.PICTURE_BYTES) as path:
            return self._results(form, lines, numbers, path)

    def _columns(self, form: FormData) -> Response:
        with on_disk(form.get("file"), limits.FILE_BYTES) as path:
            return JSONResponse(columns_of(path))

    def _translate_file(self, form: FormData) -> Response:
        with on_disk(form.get("file"), limits.FILE_BYTES) as path:
            document = open_upload(path, _text(form, "column") or None)
        return self._results(form, document.texts, document.lines)

    def _results(self, form: FormData, texts: list[str], numbers: Sequence[int], image: Path | None = None) -> Response:
        limits.check_amount(texts, numbers, has_picture=image is not None)
        answers = self.desk.answer(texts, _text(form, "from") or None, image)
        template = self.templates.get_template("results.html.jinja")
        return HTMLResponse(template.render(answers=answers, numbers=numbers, is_file="file" in form))

    def _translated_copy(self, form: FormData) -> Response:
        """The file again, with the translations as the page now shows them."""
        translations = _json(form, "translations", list[str])
        with on_disk(form.get("file"), limits.FILE_BYTES) as path:
            document = open_upload(path, _text(form, "column") or None)
        if len(translations) != len(document.texts):
            raise InputError("These translations are of another file. Translate it again.")
        return Response(document.render(translations), media_type=_DOWNLOAD)

    def _sheet(self, form: FormData) -> Response:
        """The page sends only what a speaker corrected or confirmed."""
        pairs = _json(form, "pairs", list[dict[str, str]])
        if not 0 < len(pairs) <= limits.SHEET_ROWS:
            raise InputError(f"A sheet holds from 1 to {limits.SHEET_ROWS:,} translations.")
        languages = self.desk.config.languages
        with TemporaryDirectory() as folder:
            path = Path(folder, "sheet.csv" if _text(form, "format") == "csv" else "sheet.xlsx")
            write_sheet(path, languages, [[pair.get(code, "") for code in languages] for pair in pairs])
            return Response(path.read_bytes(), media_type=_DOWNLOAD)


def _form_route(path: str, answer: Callable[[FormData], Response], upload_bytes: int) -> Route:
    """Bad input gets its message as plain text, with status 400."""

    async def endpoint(request: Request) -> Response:
        async with request.form(max_files=1, max_fields=4, max_part_size=limits.FIELD_BYTES) as form:
            try:
                return await run_in_threadpool(answer, form)
            except InputError as error:
                return PlainTextResponse(str(error), status_code=400)

    return Route(path, endpoint, methods=["POST"], max_body_size=upload_bytes + limits.FIELD_BYTES)


def _text(form: FormData, name: str) -> str:
    value = form.get(name)
    return value if isinstance(value, str) else ""


def _json(form: FormData, name: str, kind: Any) -> Any:
    try:
        return TypeAdapter(kind).validate_json(_text(form, name))
    except ValidationError:
        raise InputError(f"The {name} did not arrive whole. Reload the page, and try again.") from None
