"""Templates of web pages, in which users' text stays text."""

import jinja2


def html_templates(package: str) -> jinja2.Environment:
    """An environment that escapes every value, and fails on a name that it was not given.

    Args:
        package: The one whose `templates` folder to read.
    """
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
