"""Build a page as a tree, so that no name from the data can become markup."""

import io
from base64 import b64encode
from xml.etree.ElementTree import Element

import numpy as np
from matplotlib import colormaps
from PIL import Image

_LONGEST_SIDE = 1000


def tag(name: str, *children: Element | str | None, **attributes: object) -> Element:
    """``tag("p.quiet", "Hi", aria_label="x")`` is ``<p class="quiet" aria-label="x">Hi</p>``."""
    name, *classes = name.split(".")
    given = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
    element = Element(name, given | ({"class": " ".join(classes)} if classes else {}))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def png(content: bytes, description: str, kind: str = "img") -> Element:
    return tag(kind, src=f"data:image/png;base64,{b64encode(content).decode()}", alt=description)


def shades(
    values: np.ndarray, colours: str, description: str, side: int = _LONGEST_SIDE
) -> Element:
    """A picture with a pixel for each value from 0 to 1. NaN is left clear."""
    image, content = Image.fromarray(colormaps[colours](values, bytes=True)), io.BytesIO()
    image.thumbnail((side, side))
    image.save(content, "png")
    return png(content.getvalue(), description, "img.shades")
