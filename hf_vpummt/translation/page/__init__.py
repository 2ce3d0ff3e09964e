"""A page on which a speaker translates and corrects, with an HTTP API beside it."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from ...errors import InputError
from ..translator import Translator
from .api import add_endpoints
from .desk import Desk
from .examples import choose_examples
from .limits import PICTURE_BYTES
from .site import Site

__all__ = ["Page", "build_page"]

UPLOAD_LIFETIME = 600  # seconds, for the API. The page's own uploads are gone once they are answered.


class Page(gr.Blocks):
    """Gradio's server and API, with our own page in place of its interface.

    Args:
        site: The page.
    """

    def __init__(self, site: Site) -> None:
        super().__init__(title="VP-UMMT", analytics_enabled=False, delete_cache=(UPLOAD_LIFETIME, UPLOAD_LIFETIME))
        self.site = site

    def launch(self, **options: Any) -> Any:
        """Start the server.

        Args:
            options: Those of Gradio's `launch`, but for its login, which would not guard the page.
        """
        if options.get("auth") or options.get("auth_dependency"):
            raise InputError("The page has no login. Put it behind a proxy that has one.")
        defaults = {"server_name": "127.0.0.1", "share": False, "max_file_size": PICTURE_BYTES}
        defaults |= {"run_history": False, "ssr_mode": False}
        app_kwargs = (options.pop("app_kwargs", None) or {}) | {"routes": self.site.routes()}
        return super().launch(**defaults | options, app_kwargs=app_kwargs)


def build_page(translator: Translator, examples: Sequence[str] = ()) -> Page:
    """The page and its API. Call its `launch` to serve them.

    Args:
        translator: Holds the model.
        examples: Sentences to offer. By default, those of the model's card, or else some words that it knows.
    """
    desk = Desk(translator)
    with Page(Site(desk, choose_examples(translator, examples))) as page:
        add_endpoints(desk)
    return page
