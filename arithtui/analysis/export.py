"""A result as a file: all of it as JSON, or one view's table as CSV or its plot as SVG."""

import io
import json
from collections.abc import Callable

from rich.console import Console, Group
from rich.text import Text

from arithtui.analysis.result import Result, View
from arithtui.display import printable
from arithtui.plots import render

SUFFIXES = ("svg", "csv", "json")
_IMAGE_SIZE = (100, 26)  # of the plot, in cells


def formats(result: Result, view: View) -> dict[str, Callable[[], str]]:
    """What makes the content of a file, by its suffix."""
    return {
        "svg": lambda: _image(result, view),
        "csv": view.table.csv,
        "json": lambda: json.dumps(result.to_dict(), indent=1) + "\n",
    }


def _image(result: Result, view: View) -> str:
    console = Console(
        file=io.StringIO(), record=True, width=_IMAGE_SIZE[0], height=50, color_system="truecolor"
    )
    words = Text(printable(" ".join(result.findings)))
    console.print(Group(render(view.plot, *_IMAGE_SIZE), "", words, Text(result.about, "dim")))
    return console.export_svg(title=f"arithtui analyze {result.name}")
