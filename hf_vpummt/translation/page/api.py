"""The HTTP API, as `gradio_client` calls it."""

from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image, ImageDraw

from ...errors import InputError
from ...vision.pictures import open_picture
from ..picture_use import SuppliedWord
from .desk import Answer, Desk

SHOWN_SIDE = 512  # pixels
FRAME_COLOUR = "#ffd400"


def add_endpoints(desk: Desk) -> None:
    """Add `/translate` and `/check` to the Gradio app that is being built.

    Args:
        desk: Does the work.
    """

    def ask(text: str | None, src_lang: str | None, image: str | None) -> Answer:
        try:
            return desk.answer([text or ""], src_lang or None, Path(image) if image else None)[0]
        except InputError as error:
            message = str(error).replace(image, Path(image).name) if image else str(error)
            raise gr.Error(message, print_exception=False) from None

    def translate(text: str, src_lang: str | None = None, image: str | None = None) -> tuple[Any, ...]:
        """The translation, the one without the picture, the confidence, and where and what the picture supplied."""
        answer = ask(text, src_lang, image)
        if image is None or answer.without_picture is None:
            return answer.found.text, answer.found.text, answer.confidence, None, None
        gates = [(word.word, word.gate) for word in answer.supplied]
        return answer.found.text, answer.without_picture, answer.confidence, _framed(image, answer.supplied), gates

    def check(text: str, src_lang: str | None = None) -> dict:
        """The translation without a picture, with whether it is doubtful and its missing and unknown words."""
        answer = ask(text, src_lang, None)
        return answer.found._replace(confidence=answer.confidence)._asdict()

    inputs = [gr.Textbox(), gr.Textbox(), gr.File()]  # `gr.Image` would fail on a bad picture without saying why.
    outputs = [gr.Textbox(), gr.Textbox(), gr.Number(precision=2), gr.Image(), gr.HighlightedText()]
    gr.Button().click(translate, inputs, outputs, api_name="translate")
    gr.api(check, api_name="check")


def _framed(path: str, supplied: list[SuppliedWord]) -> Image.Image:
    picture = open_picture(path, least_side=SHOWN_SIDE)
    picture.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    for word in supplied:
        corners = [share * side for share, side in zip(word.box, picture.size * 2, strict=True)]
        ImageDraw.Draw(picture).rectangle(corners, outline=FRAME_COLOUR, width=4)
    return picture
