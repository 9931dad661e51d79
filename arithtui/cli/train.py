"""`arithtui train`."""

import argparse
from pathlib import Path

from arithtui.base import folders
from arithtui.base.display import disk_size, duration
from arithtui.base.errors import InputError
from arithtui.base.options import DETECTORS, KINDS
from arithtui.cli.arguments import add_model_arguments, names
from arithtui.cli.collect import add_collection_arguments, collection_choices, context_choices
from arithtui.cli.loading import open_explorer
from arithtui.cli.output import print_json, say, showing_progress
from arithtui.cli.probes import describe, entry_json
from arithtui.probes import library
from arithtui.probes.targets import TARGETS
from arithtui.training.choices import changed, collection_for, split_wording
from arithtui.training.presets import PRESETS
from arithtui.training.recipe import Fitting, Recipe, parse_layers

_FITTING = ("targets", "kinds", "detectors", "hidden", "units", "epochs", "balanced", "seed")
_COLLECTING = ("task", "count", "prompt", "streams", "sampling", "gsm8k", "variants")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the probe set")
    parser.add_argument("--overwrite", action="store_true", help="replace a set that is there")
    parser.add_argument("--preset", choices=PRESETS, help="quick, if no source is given")
    parser.add_argument("--activations", type=Path, metavar="DIR", help="fit on this store")
    add_collection_arguments(parser)
    group = parser.add_argument_group("what to fit")
    group.add_argument("--targets", type=names, help=f"some of {', '.join(TARGETS)}")
    group.add_argument("--kinds", type=names, help=f"some of {', '.join(KINDS)}")
    group.add_argument("--detectors", type=names, help=f"some of {', '.join(DETECTORS)}")
    group.add_argument("--hidden", type=int, metavar="N", help="units of each layer's MLP probes")
    group.add_argument("--units", type=int, metavar="N", help="of the fused reader's first layer")
    group.add_argument("--epochs", type=int, metavar="N", help="of the fused reader")
    group.add_argument("--balanced", type=int, metavar="N", help="keep N problems, as paper A does")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> None:
    collecting = [name for name in _COLLECTING if getattr(args, name) is not None]
    if sum(map(bool, (args.preset, args.activations, collecting))) > 1:
        raise InputError("Give only one of --preset, --activations, and --task with its options.")
    context = context_choices(args)
    if args.activations and context:
        raise InputError(f"--{min(context)} is for collecting, and that store is complete.")
    fitting = {name: getattr(args, name) for name in _FITTING}
    fitting["layers"] = parse_layers(args.layers or "")
    # Bad input is refused before the wait for the model.
    changed(Fitting(), **fitting).checked()
    split_wording(context)
    wanted, choices = args.preset or "quick", fitting | context
    if collecting:
        wanted, choices = collection_for(**collection_choices(args)), fitting
    library.check_free(args.out, args.overwrite)
    with showing_progress() as report:
        explorer = open_explorer(args, report, probes=False, store=args.activations)
        source = args.activations or explorer.plan(wanted, report=report, **choices)
        if isinstance(source, Recipe):
            expected = explorer.forecast(source)
            say(
                f"This should take about {duration(expected.seconds)} and "
                f"{disk_size(expected.disk_bytes)} in {folders.stores()}."
                " If it stops, the same command resumes it.",
                stderr=True,
            )
        entry = explorer.train(source, args.out, overwrite=args.overwrite, report=report, **fitting)
    if args.json:
        print_json(entry_json(entry))
    else:
        assert entry.manifest
        describe(entry, in_full=True)
        flags = f"--probes {args.out} {entry.manifest.wording.flags()}".strip()
        say(f"Use it with {flags}", stderr=True)
        if examples := entry.manifest.examples:
            say(f"Try it on one that the model gets wrong: {examples[0]}", stderr=True)
