"""A Gradio page, with its HTTP API, on which to try a model."""

import html
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from PIL import Image

from ..errors import InputError
from ..text.casing import capitalise
from ..text.languages import text_direction
from ..vision.pictures import open_picture
from .translator import AttentionMap, Translation, Translator

UPLOAD_LIFETIME = 600  # seconds
SHOWN_SIZE = (512, 512)

_QUIETLY = {"api_visibility": "private", "show_progress": "hidden", "queue": False}
_IN_TURN = {"concurrency_id": "model"}


def build_page(translator: Translator) -> gr.Blocks:
    """The page. `/translate` gives the first five of its outputs, and `/check` what is doubtful.

    Args:
        translator: Holds the model.
    """
    first, second = translator.model.config.languages[:2]
    uses_pictures = translator.model.config.uses_pictures

    def answer(text: str, src_lang: str | None, image: str | None) -> tuple[Any, ...]:
        src_lang = src_lang or None
        try:
            (picture,) = translator.processor.encode_pictures([image])
            found, blind = translator.translate([text or ""] * 2, src_lang, images=[picture, None], confidence=True)
            look = translator.look(text, src_lang, picture) if found.text else None
            shown = spotlight(open_picture(image), look) if image and look else None
        except InputError as error:
            message = str(error).replace(image, Path(image).name) if image else str(error)
            raise gr.Error(html.escape(message), print_exception=False) from None
        gates = list(zip(look.words, look.gate, strict=True)) if look else None
        return found.text, blind.text, found.confidence, shown, gates, _doubts(found)

    def translate(text: str, src_lang: str | None = None, image: str | None = None) -> tuple[Any, ...]:
        """The translation, the one without the picture, the confidence, where the model looked, and its gates."""
        return answer(text, src_lang, image)[:5]

    def check(text: str, src_lang: str | None = None) -> dict:
        """The translation without a picture, with whether it is doubtful and its missing and unknown words."""
        try:
            return next(translator.translate(text or "", src_lang or None, confidence=True))._asdict()
        except InputError as error:
            raise gr.Error(html.escape(str(error)), print_exception=False) from None

    with gr.Blocks(title="VP-UMMT", analytics_enabled=False, delete_cache=(UPLOAD_LIFETIME, UPLOAD_LIFETIME)) as page:
        with gr.Row():
            with gr.Column():
                directions = [("By the text", ""), (f"{first} → {second}", first), (f"{second} → {first}", second)]
                direction = gr.Radio(directions, value="", label="Direction")
                source = gr.Textbox(label="Sentence")
                image = gr.Image(
                    label="Picture (optional)", type="filepath", image_mode=None, height=300, visible=uses_pictures
                )
                button = gr.Button("Translate", variant="primary")
            with gr.Column():
                result = gr.Textbox(label="Translation", interactive=False)
                doubts = gr.Textbox(label="Doubts", interactive=False)
                blind = gr.Textbox(label="Without the picture", interactive=False, visible=uses_pictures)
                confidence = gr.Number(label="Confidence, from 0 to 1", precision=2)
                looked = gr.Image(label="Where the model looked", height=300, visible=uses_pictures)
                gates = gr.HighlightedText(label="How much of the picture each word takes", visible=uses_pictures)
        outputs = [result, blind, confidence, looked, gates]
        inputs = [source, direction, image]
        gr.on([button.click, source.submit], answer, inputs, [*outputs, doubts], api_visibility="private", **_IN_TURN)
        gr.Button(visible=False).click(translate, inputs, outputs, api_name="translate", **_IN_TURN)
        gr.api(check, api_name="check", **_IN_TURN)
        for box in source, result, blind:
            box.change(_set_direction, box, box, **_QUIETLY)
        source.change(_set_direction, source, gates, **_QUIETLY)
    return page


def _doubts(found: Translation) -> str:
    verdict = "Doubtful." if found.is_doubtful else ""
    return f"{verdict} {capitalise(found.remarks)}".strip() or "None."


def _set_direction(text: str | None) -> Any:
    return gr.update(rtl=text_direction(text or "") == "rtl")


def spotlight(picture: Image.Image, look: AttentionMap) -> Image.Image:
    """The picture, dimmed where the words look least. Each word counts by its gate.

    Args:
        picture: It is shrunk in place.
        look: From `Translator.look`.
    """
    picture.thumbnail(SHOWN_SIZE)
    light = np.zeros((picture.height, picture.width, 1))
    corners = np.rint(np.array(look.boxes) * (picture.size * 2)).astype(int)
    for weight, (left, top, right, bottom) in zip(np.array(look.gate) @ np.array(look.attention), corners, strict=True):
        light[top:bottom, left:right] += weight
    light = (light - light.min() + 1e-9) / (np.ptp(light) + 1e-9)
    return Image.fromarray((np.asarray(picture) * (0.25 + 0.75 * light)).astype(np.uint8))
