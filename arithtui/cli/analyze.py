"""`arithtui analyze`."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from arithtui.analysis.catalogue import (
    ALL,
    ANALYSES,
    COLOURINGS,
    FITS,
    PROJECTIONS,
    SETTINGS,
    Request,
    Value,
)
from arithtui.analysis.result import Result, View
from arithtui.base.errors import InputError
from arithtui.cli.arguments import add_model_arguments
from arithtui.cli.loading import open_explorer
from arithtui.cli.output import console, paragraph, print_json, print_table, say, showing_progress
from arithtui.cli.saving import add_out_arguments, check_saving, save
from arithtui.render.exports import suffix_of
from arithtui.render.plots import render

_WIDEST, _HEIGHTS = 120, (14, 26)  # of a plot, in cells


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "analyses:\n" + "\n".join(
        f"  {name:<12}{analysis.question}" for name, analysis in ANALYSES.items()
    )
    parser.add_argument("name", choices=ANALYSES, metavar="NAME", help="one of the analyses below")
    parser.add_argument(
        "--activations",
        type=Path,
        action="append",
        metavar="DIR",
        help="a store from `arithtui collect`; repeat it to compare several "
        "(default: one at hand, or a small new one)",
    )
    parser.add_argument(
        "--view", type=number_or_all, default=1, metavar="N", help="which plot, or all (default: 1)"
    )
    add_out_arguments(parser, "the figure")
    parser.add_argument("--seed", type=int, default=0)
    group = parser.add_argument_group("settings of some analyses")
    group.add_argument(
        "--fit", choices=FITS, help="layers: new probes, quick or full, or the set in use"
    )
    group.add_argument(
        "--task", help="map, trajectory, steering, dimension: one of the store's; causal: add:2x3"
    )
    group.add_argument(
        "--position",
        type=number_or_all,
        help="layers, map, trajectory, dimension: 0 is the first, or all; causal: a number",
    )
    group.add_argument("--layer", type=int, help="map (default: the last)")
    group.add_argument("--method", choices=PROJECTIONS, help="map (default: pca)")
    group.add_argument("--colour", "--color", choices=COLOURINGS, help="map (default: digit)")
    group.add_argument("--raw-sum", type=int, help="trajectory: 0 to 9")
    add_model_arguments(parser, probes=True)


def number_or_all(text: str) -> Value:
    return ALL if text == ALL else int(text)


def run(args: argparse.Namespace) -> None:
    settings = {name: getattr(args, name) for name in SETTINGS}
    request = Request(args.name, args.activations, args.seed, **settings)
    for path in args.out:
        if suffix_of(path) != "json" and args.view == ALL:
            raise InputError(f"{path} can hold one view. Choose it with --view N.")
    check_saving(args, args.out, request.stores)
    with showing_progress() as report, redirect_stdout(sys.stderr):
        # A model that is named is loaded in any case, so that the store is checked by it.
        lazy, store = not (args.model or args.device), next(iter(request.stores), None)
        explorer = open_explorer(args, report, store=store, lazy=lazy)
        result = explorer.analyze(request, report=report)
    views = result.views if args.view == ALL else (result.view(args.view),)
    save(args.out, result.formats(views[0]))
    if args.json:
        print_json(result.to_dict())
    else:
        _print(result, views)


def _print(result: Result, views: tuple[View, ...]) -> None:
    screen = console()
    height = min(max(screen.height - 8, _HEIGHTS[0]), _HEIGHTS[1])
    say(ANALYSES[result.name].question, "bold")
    paragraph(result.about + "\n")
    for view in views:
        screen.print(render(view.plot, min(screen.width, _WIDEST), height), "")
        for table in view.parts or [view.table]:
            print_table(table)
        paragraph(" ".join(result.findings_of(view)) + "\n", "bold")
    settings = "".join(f"; {name} {s.value}" for name, s in result.settings.items())
    for note in (f"From {result.source}{settings.replace('_', ' ')}.", *result.notes):
        paragraph(note, "dim")
    for number, view in enumerate(result.views, 1):
        if view not in views:
            say(f"--view {number}: {view.plot.title}", "dim")
