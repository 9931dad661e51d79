"""Probes and detectors that read the same layers."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from arithtui.probes.detectors import Detector, new_detector
from arithtui.probes.kinds import Probe, Scaler, new_probe


class Bank(nn.Module):
    def __init__(
        self, layers: int, width: int, hidden: int, probes: Sequence[str], detectors: Sequence[str]
    ) -> None:
        super().__init__()
        self._recipe = (width, hidden, probes, detectors)
        self.scaler = Scaler(layers, width)
        self.probes = cast(
            dict[str, Probe],
            nn.ModuleDict({name: new_probe(name, layers, width, hidden) for name in probes}),
        )
        self.detectors = cast(
            dict[str, Detector],
            nn.ModuleDict({name: new_detector(name, layers, width) for name in detectors}),
        )

    @classmethod
    def join(cls, banks: Sequence["Bank"]) -> "Bank":
        """One bank with the layers of all, in order."""
        pieces = [bank.state_dict() for bank in banks]
        return banks[0]._with({key: torch.cat([p[key] for p in pieces]) for key in pieces[0]})

    def at(self, index: int) -> "Bank":
        """A bank of only the layer at `index`, with the same weights."""
        return self._with(
            {key: value[index : index + 1] for key, value in self.state_dict().items()}
        )

    def _with(self, weights: dict[str, Tensor]) -> "Bank":
        bank = Bank(len(weights["scaler.mean"]), *self._recipe)
        bank.load_state_dict(weights, assign=True)
        return bank.requires_grad_(False)

    def predict(self, name: str, features: Tensor) -> Tensor:
        """[layers, rows], from the scaler's features."""
        return self.probes[name].predict(self.probes[name](features))

    def distribution(self, name: str, features: Tensor) -> Tensor:
        """[layers, rows, classes]."""
        return self.probes[name].distribution(self.probes[name](features))

    def detect(self, name: str, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.detectors[name](features, self.probes)
