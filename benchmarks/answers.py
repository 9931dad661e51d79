"""The time to a finished answer with every readout, against peers that only keep hidden states.

Each peer gets our prompt and generates as many tokens as we did. Every question is asked once, so
only the fixed beginning of a prompt is ever found in our cache.
"""

import gc
import tempfile
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import torch
from plain import PEER_DTYPES, load_plain, states
from random_weights import qwen3_4b_shaped
from timing import QUESTIONS, Clock, describe_machine, model_arguments, seconds

from arithtui import Explorer
from arithtui.base.progress import silent
from arithtui.model.download import model_folder

Peer = Callable[[torch.Tensor, int], object]


def peers(folder: Path, explorer: Explorer, dtypes: list[str]) -> dict[str, Peer]:
    device = explorer.model.device

    def plain(network: torch.nn.Module) -> Peer:
        return lambda ids, count: states(network, ids, count)

    found = {f"transformers {n}": plain(load_plain(folder, n, device)) for n in dtypes}
    if find_spec("nnsight"):
        found["nnsight"] = with_nnsight(load_plain(folder, explorer.model.dtype, device), explorer)
    if find_spec("transformer_lens"):
        found["TransformerLens"] = with_transformer_lens(folder, explorer)
    return found


def with_nnsight(network: torch.nn.Module, explorer: Explorer) -> Peer:
    from nnsight import TransformersModel

    model = TransformersModel(network, task="text-generation", tokenizer=explorer.model.tokenizer)

    def generate(ids: torch.Tensor, count: int) -> None:
        with model.generate(
            ids, min_new_tokens=count, max_new_tokens=count, do_sample=False
        ) as run:
            states = [].save()
            for _ in run.iter[:count]:
                states.append([layer.output for layer in model.model.layers])

    return generate


def with_transformer_lens(folder: Path, explorer: Explorer) -> Peer:
    from transformer_lens.model_bridge import TransformerBridge

    device, dtype = explorer.model.device, explorer.model.dtype
    model = TransformerBridge.boot_transformers(str(folder), device=device, dtype=dtype)

    def generate(ids: torch.Tensor, count: int) -> None:
        states = []
        hooks = [
            (f"blocks.{block}.hook_out", lambda state, hook: states.append(state))
            for block in range(model.cfg.n_layers)
        ]
        with model.hooks(fwd_hooks=hooks):
            model.generate(ids, count, stop_at_eos=False, do_sample=False, verbose=False)

    return generate


def compare(explorer: Explorer, others: dict[str, Peer], clock: Clock, limit: int | None) -> None:
    gc.collect()  # or whoever runs next pays for walking all that was loaded
    for kind, (style, questions) in QUESTIONS.items():
        totals, tokens = Counter(), 0
        for number, question in enumerate(questions):
            answers = []
            options = {"style": style, "max_tokens": None if kind == "sum" else limit}
            times = {
                "ours": seconds(lambda: answers.append(explorer.ask(question, **options)), clock)
            }
            ids = torch.tensor([answers[0].prompt_tokens], device=explorer.model.device)
            for name, peer in others.items():
                times[name] = seconds(lambda: peer(ids, len(answers[0].tokens)), clock)
            if number:  # the first warms everyone up
                totals.update(times)
                tokens += len(answers[0].tokens)
        ours, n = totals.pop("ours"), len(questions) - 1
        print(f"{kind}: {1000 * ours / n:.0f} ms for {tokens / n:.0f} tokens, the mean of {n}")
        for name, total in totals.items():
            print(f"  {name:22} {1000 * total / n:6.0f} ms  {total / ours:.2f}×", flush=True)


def main() -> None:
    parser = model_arguments(__doc__)
    parser.add_argument("--probes")
    parser.add_argument("--peers", nargs="+", default=PEER_DTYPES, metavar="DTYPE")
    parser.add_argument("--max-tokens", type=int, help="of a word problem")
    parser.add_argument("--random", type=int, metavar="BLOCKS", help="Qwen3-4B's shape has 36")
    args = parser.parse_args()
    describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        if args.random:
            explorer, folder = (
                qwen3_4b_shaped(Path(scratch), args.random, args.device),
                Path(scratch),
            )
        else:
            explorer = Explorer(args.model, args.probes, args.device, args.dtype)
            folder = model_folder(args.model, silent)
        compare(explorer, peers(folder, explorer, args.peers), args.clock, args.max_tokens)


if __name__ == "__main__":
    main()
