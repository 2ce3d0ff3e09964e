"""Small copies of pictures, to put inside a web page."""

import base64
import io

from .pictures import PictureInput, open_picture


def thumbnail_uri(picture: PictureInput, side: int) -> str:
    """A JPEG as a `data:` URI.

    Args:
        picture: A path, a PIL image or an array.
        side: The most pixels along an edge.
    """
    image = open_picture(picture, least_side=side)
    image.thumbnail((side, side))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
