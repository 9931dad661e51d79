"""The results of one analysis on several stores, drawn together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from arithtui.analysis.result import Result, Setting, View
from arithtui.render.series import Plot, Series, Values, named_ticks
from arithtui.render.tables import Table

LAYER = "layer"  # an x axis with this label becomes a share where the models' depths differ
_DEPTH = "depth: layer ÷ the model's last layer"


@dataclass(frozen=True)
class Compared:
    """One store's part in a comparison."""

    label: str
    last_layer: int
    result: Result


def compare(parts: Sequence[Compared]) -> Result:
    """A view for each title that two stores or more have. A store keeps one colour throughout."""
    by_title: dict[str, dict[int, View]] = {}
    for place, part in enumerate(parts):
        for view in part.result.views:
            if view.compared:
                by_title.setdefault(view.plot.title, {})[place] = view
    views = tuple(_together(parts, found) for found in by_title.values() if len(found) > 1)
    results = {part.label: part.result for part in parts}
    return Result(
        parts[0].result.name,
        tuple(_attributed({label: result.findings[:1] for label, result in results.items()})),
        views,
        tuple(_attributed({label: result.notes for label, result in results.items()})),
        "; ".join(result.source for result in results.values()),
        dict(_shared_settings(list(results.values()))),
    )


def _attributed(sentences: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Each with its store's label, unless it holds for all."""
    shared = [
        sentence
        for sentence in next(iter(sentences.values()))
        if all(sentence in own for own in sentences.values())
    ]
    yield from shared
    for label, own in sentences.items():
        yield from (f"{label}: {sentence}" for sentence in own if sentence not in shared)


def _shared_settings(results: Sequence[Result]) -> Iterator[tuple[str, Setting]]:
    """Those on which the stores agree, with the choices that all of them offer."""
    for name, first in results[0].settings.items():
        settings = [result.settings.get(name) for result in results]
        agreed = [found for found in settings if found and found.value == first.value]
        if len(agreed) == len(results):
            choices = (c for c in first.choices if all(c in found.choices for found in agreed))
            yield name, Setting(first.value, tuple(choices))


def _together(parts: Sequence[Compared], views: Mapping[int, View]) -> View:
    """`views` are by their store's place in `parts`."""
    plots = {place: view.plot for place, view in views.items() if isinstance(view.plot, Plot)}
    first = next(iter(plots.values()))
    as_share = first.x_label == LAYER and len({part.last_layer for part in parts}) > 1
    # The store with the most categories decides their order.
    ticks = sorted((plot.x_ticks or () for plot in plots.values()), key=len, reverse=True)
    categories = list(dict.fromkeys(name for own in ticks for _, name in own))

    def places(x: Values, place: int) -> Values:
        if names := dict(plots[place].x_ticks or ()):
            return [None if at is None else categories.index(names[at]) for at in x]
        return [at and at / parts[place].last_layer for at in x] if as_share else x

    series = [
        replace(found, x=places(found.x, place))
        for place, plot in plots.items()
        for found in _chosen(plot, views[place].compared, parts[place].label, colour=place)
    ]
    limits = [limit for plot in plots.values() for limit in plot.y_limits or ()]
    plot = Plot(
        first.title,
        _DEPTH if as_share else first.x_label,
        first.y_label,
        series,
        x_limits=(-0.5, len(categories) - 0.5) if categories else None,
        y_limits=(min(limits), max(limits)) if limits else None,
        x_ticks=named_ticks(categories) or None,
        caption="; ".join(plot.caption for plot in plots.values()),
    )
    tables = {parts[place].label: view.table for place, view in views.items()}
    findings = {parts[place].label: view.findings[:1] for place, view in views.items()}
    own = (t.model_copy(update={"title": f"{label}: {t.title}"}) for label, t in tables.items())
    return View(plot, _stacked(tables), tuple(_attributed(findings)), parts=tuple(own))


def _chosen(plot: Plot, labels: Sequence[str], store: str, colour: int) -> Iterator[Series]:
    by_label = {series.label: series for series in plot.series}
    for rank, label in enumerate(labels):
        name = f"{store}: {label}" if label else store
        yield replace(by_label[label], label=name, colour=colour, dashed=rank > 0, symbol=None)


def _stacked(tables: Mapping[str, Table]) -> Table:
    """One under another, with a first column for the store."""
    columns = tuple(dict.fromkeys(name for table in tables.values() for name in table.columns))
    rows = (
        (label, *map(dict(zip(table.columns, row, strict=True)).get, columns))
        for label, table in tables.items()
        for row in table.rows
    )
    titles = _attributed({label: [table.title] for label, table in tables.items()})
    brief = any(table.brief for table in tables.values())
    return Table(
        title=". ".join(titles), columns=("store", *columns), rows=tuple(rows), brief=brief
    )
