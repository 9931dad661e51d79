"""What an analysis gives, as plain data. The faces import this without loading torch."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from math import isfinite
from pathlib import Path
from typing import Any, SupportsFloat

from arithtui.analysis.catalogue import ANALYSES, Value
from arithtui.base.errors import InputError
from arithtui.base.outputs import check_outputs, write_output
from arithtui.render.exports import figure_formats, plot_dict, plot_html, suffix_of
from arithtui.render.series import HeatMap, Plot
from arithtui.render.tables import NO_MATH, Cell, Table

FEW = 20  # samples; a figure that rests on fewer is marked, or left out of a plot


@dataclass(frozen=True, repr=False)
class View:
    """A plot, the figures behind it, and what follows from them."""

    plot: Plot | HeatMap
    table: Table
    findings: tuple[str, ...] = ()  # without any, the result's own stand under it
    compared: tuple[str, ...] = ()  # labels: the series to draw beside other stores', then a second
    parts: tuple[Table, ...] = ()  # of a comparison's table: each store's own, which is narrower

    def __repr__(self) -> str:
        return f"<View {self.plot.title!r}>"

    def _repr_html_(self) -> str:
        return plot_html(self.plot) + _paragraph(self.findings)


@dataclass(frozen=True)
class Setting:
    value: Value
    choices: tuple[Value, ...]


@dataclass(frozen=True, repr=False)
class Result:
    name: str
    findings: tuple[str, ...]  # the main ones
    views: tuple[View, ...]
    notes: tuple[str, ...]  # how it was computed, and what to be wary of
    source: str
    settings: dict[str, Setting] = field(default_factory=dict)
    points: tuple[tuple[float, float], ...] = ()  # of a map, for aligning the next

    @property
    def about(self) -> str:
        return ANALYSES[self.name].about

    def view(self, number: int) -> View:
        """Counted from 1, as the faces count them."""
        if not 1 <= number <= len(self.views):
            raise InputError(f"There is no view {number}: choose from 1 to {len(self.views)}.")
        return self.views[number - 1]

    def findings_of(self, view: View) -> tuple[str, ...]:
        return view.findings or self.findings

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "about": self.about,
            "findings": list(self.findings),
            "notes": list(self.notes),
            "source": self.source,
            "settings": {name: setting.value for name, setting in self.settings.items()},
            "views": [
                {
                    "plot": plot_dict(view.plot),
                    "table": view.table.to_dict(),
                    "findings": list(self.findings_of(view)),
                }
                for view in self.views
            ],
        }

    def formats(self, view: View) -> dict[str, Callable[[], str | bytes]]:
        """What makes the content of a file, by its suffix."""
        return figure_formats(view.plot) | {
            "csv": view.table.csv,
            "json": lambda: json.dumps(self.to_dict(), indent=1) + "\n",
        }

    def save(self, path: str | Path, view: int = 1, overwrite: bool = False) -> None:
        """A view's figure (.pdf, .png, .svg), its table (.csv), or everything (.json)."""
        make = self.formats(self.view(view))[suffix_of(path)]
        check_outputs([path], overwrite=overwrite)
        write_output(path, make())

    def __repr__(self) -> str:
        return f"<Result of {self.name}, {len(self.views)} views: {' '.join(self.findings)}>"

    def _repr_html_(self) -> str:
        first = self.views[0]
        others = [f"view({n}): {view.plot.title}." for n, view in enumerate(self.views[1:], 2)]
        return plot_html(first.plot) + _paragraph(self.findings_of(first)) + _paragraph(others)


def _paragraph(sentences: Sequence[str]) -> str:
    return f'<p class="{NO_MATH}">{escape(" ".join(sentences))}</p>'


def number(value: SupportsFloat | None, places: int = 3) -> float | None:
    """For a cell: rounded, or None where there is no finite value."""
    return round(float(value), places) if value is not None and isfinite(value) else None


def caution(n: int) -> str:
    return "few samples" if n < FEW else ""


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Table:
    return Table(title=title, columns=tuple(columns), rows=tuple(map(tuple, rows)))
