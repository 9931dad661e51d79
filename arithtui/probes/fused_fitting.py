"""Fitting the fused reader on whole results."""

from dataclasses import dataclass
from math import ceil

import torch
from torch import Tensor, nn
from torch.nn import functional

from arithtui.probes.fitting import Tick, take_step
from arithtui.probes.fused import BINS, FusedReader, Streams
from arithtui.probes.weights import round_as_stored
from arithtui.probes.whitening import NOISE

_BATCH = 64  # results
_RATE = 1.5e-3
_FEWEST_STEPS = 400


@dataclass(frozen=True)
class Results:
    """Rows, and the runs of them that make up results. They stay on the CPU."""

    runs: Tensor  # [results, positions] row numbers, padded with -1
    features: Tensor  # [rows, features], in 16 bits
    model_symbols: Tensor  # [rows, 11]
    true_digit: Tensor
    raw_sum: Tensor  # -100 at a number's end
    carry_potential: Tensor  # NaN there
    right_prefix: Tensor


def _read(
    reader: FusedReader, data: Results, runs: Tensor, noise: Tensor | None = None
) -> tuple[Tensor, Streams]:
    """The rows of `runs`, and what is read at each."""
    device = reader.mixture.device
    present = runs.T >= 0
    present = present[: int(present.any(1).sum())]
    rows = runs.T[: len(present)][present]
    features = data.features[rows].to(device).float()
    if noise is not None:  # uniform, which is the cheapest to draw
        features.addcmul_(torch.empty_like(features).uniform_(-(3**0.5), 3**0.5), noise)
    encoded = reader.encode(features)
    present = present.to(device)
    padded = encoded.new_zeros(*present.shape, encoded.shape[-1]).index_put((present,), encoded)
    remembered = reader.memory(padded)[0][present]
    return rows, reader.decide(encoded, remembered, data.model_symbols[rows].to(device))


@torch.no_grad()
def votes_at_every_row(reader: FusedReader, data: Results, tick: Tick) -> Tensor:
    """[rows, 11, votes]."""
    votes = torch.empty(*data.model_symbols.shape, len(reader.mixture))
    for runs in data.runs.split(512):
        rows, streams = _read(reader, data, runs)
        votes[rows] = streams.votes.cpu()
        tick(0)
    return votes


def fit_reader(reader: FusedReader, data: Results, basis: Tensor, epochs: int, tick: Tick) -> None:
    """`data` holds the reader's features times `basis`, which ends up folded into its encoder.

    The caller seeds torch's generator.
    """
    device = reader.mixture.device
    defined = data.carry_potential.isfinite()
    potential = data.carry_potential.nan_to_num()
    tenths = (potential % 1 * BINS + 1e-4).floor().clamp(max=BINS - 1)
    bins = ((potential.floor() - reader.carries[0]) * BINS + tenths).long()
    bins = bins.where(defined & (bins >= 0) & (bins < len(reader.bin_values)), -100)
    train, seen = data.runs, bins >= 0
    reader.bin_values = reader.bin_values.scatter_reduce(
        0, bins[seen].to(device), potential[seen].to(device), "mean"
    )
    labels = (data.raw_sum, bins, data.true_digit, data.right_prefix, data.true_digit)
    noise = NOISE * basis.norm(dim=0)

    epochs = max(epochs, min(ceil(_FEWEST_STEPS * _BATCH / len(train)), 3 * epochs))
    whole, reader.encoder = reader.encoder, nn.Linear(basis.shape[1], reader.encoder.out_features)
    reader.to(device).requires_grad_(True)
    optimiser = torch.optim.AdamW(reader.parameters(), _RATE, weight_decay=0.1, fused=True)
    steps = epochs * ceil(len(train) / _BATCH)
    batches = (batch for _ in range(epochs) for batch in _shuffled(train))
    reader.train()
    for step, batch in enumerate(batches):
        with torch.enable_grad():
            rows, streams = _read(reader, data, batch, noise)
            losses = [
                functional.nll_loss(stream, wanted[rows].to(device), reduction="sum")
                for stream, wanted in zip(streams[:-1], labels, strict=True)
            ]
            take_step(optimiser, torch.stack(losses).sum() / (5 * _BATCH), _RATE, step / steps)
        tick(1 / steps)
    whole.load_state_dict({"weight": reader.encoder.weight @ basis.T, "bias": reader.encoder.bias})
    reader.encoder = whole
    round_as_stored(reader.eval().requires_grad_(False))


def _shuffled(runs: Tensor) -> list[Tensor]:
    return list(runs[torch.randperm(len(runs))].split(_BATCH))


def calibrate(reader: FusedReader, validation: Results, tick: Tick) -> None:
    """Weigh the votes anew on results that the network has not seen, and so is less sure of."""
    right = validation.right_prefix.bool()
    votes, wanted = (
        votes_at_every_row(reader, validation, tick)[right],
        validation.true_digit[right],
    )
    learnt = reader.mixture.cpu()
    mixture = learnt.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([mixture], max_iter=30, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        prior = (mixture - learnt).square().sum() / len(wanted)  # for when there are few
        value = functional.cross_entropy(votes @ mixture, wanted) + prior
        value.backward()
        return value

    optimiser.step(loss)
    reader.mixture.copy_(mixture.detach())
