"""Collecting add:2x3 at all layers, against one float32 `generate` call a problem."""

import tempfile
from pathlib import Path

import torch
from plain import load_plain, states
from timing import describe_machine, model_arguments, seconds

from arithtui.arithmetic.problems.sampling import problems
from arithtui.arithmetic.problems.tasks import Task
from arithtui.base.progress import silent
from arithtui.model.download import model_folder
from arithtui.model.loading import load_model
from arithtui.model.prompts import expression_prompt
from arithtui.training.collecting import collect
from arithtui.training.presets import parts_for
from arithtui.training.recipe import Collection

PEER_COUNT = 25  # problems, before and again after ours


def main() -> None:
    parser = model_arguments(__doc__)
    parser.add_argument("--count", type=int, default=600)
    args = parser.parse_args()
    describe_machine()
    model = load_model(args.model, args.device, args.dtype)
    peer = load_plain(model_folder(args.model, silent), "float32", model.device)

    def one_by_one(count: int) -> None:
        """As paper B's code does: as many tokens as the true answer has digits."""
        for problem in problems(Task.parse("add:2x3"), count, seed=7):
            tokens = expression_prompt(model, "paper-b", problem.expression).tokens
            states(peer, torch.tensor([tokens], device=model.device), len(problem.answer))

    one_by_one(2)
    for sampling in ("live", "until-error"):  # the default first
        collection = Collection(parts=parts_for(["add:2x3"], args.count), seed=7, sampling=sampling)
        before = seconds(lambda: one_by_one(PEER_COUNT), args.clock)
        with tempfile.TemporaryDirectory() as folder:
            ours = args.count / seconds(
                lambda: collect(model, collection, Path(folder)), args.clock
            )
        theirs = 2 * PEER_COUNT / (before + seconds(lambda: one_by_one(PEER_COUNT), args.clock))
        print(f"{sampling}: {ours:.1f} problems/s against {theirs:.2f}: {ours / theirs:.1f}×")


if __name__ == "__main__":
    main()
