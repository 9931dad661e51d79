"""Paper A's five error detectors, each at every layer."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from arithtui.probes.kinds import Affine, Circular, Probe


def probes_needed(detector: str) -> tuple[str, ...]:
    if detector == "fused":  # by these it chooses its layers
        return ("mlp/true_digit", "mlp/raw_sum", "mlp/carry_potential")
    if detector == "single-mlp":
        return ("mlp/error",)
    kind = detector.split("-")[1]
    return (f"{kind}/model_digit", f"{kind}/true_digit")


class Detector(nn.Module):
    def __init__(self, name: str, layers: int, width: int) -> None:
        super().__init__()
        self.needs = probes_needed(name)

    def forward(self, features: Tensor, probes: Mapping[str, Probe]) -> tuple[Tensor, Tensor]:
        """The chance of an error, and whether one is flagged: [layers, rows] each."""
        probe = probes[self.needs[0]]
        chance = probe.distribution(probe(features))[..., 1]
        return chance, chance > 0.5


class Separate(Detector):
    """Flags where the probes for the model's digit and for the true digit disagree."""

    rates: Tensor

    def __init__(self, name: str, layers: int, width: int) -> None:
        super().__init__(name, layers, width)
        # How often the model was wrong, in validation, where they agreed and where they did not.
        self.register_buffer("rates", torch.zeros(layers, 2))

    def forward(self, features: Tensor, probes: Mapping[str, Probe]) -> tuple[Tensor, Tensor]:
        said, true = (probes[name].predict(probes[name](features)) for name in self.needs)
        flagged = said != true
        return self.rates.gather(1, flagged.long()), flagged


class JointCircular(Detector):
    """Two circular probes, trained together on a sigmoid of the angle between them.

    The angle enters as 1 - cos, with a scale and a bias, so that it wraps around and so that a
    digit too high and a digit too low both count as errors.
    """

    def __init__(self, name: str, layers: int, width: int) -> None:
        super().__init__(name, layers, width)
        self.planes = Affine(layers, width, 4)
        self.out = Affine(layers, 1, 1)

    def logits(self, features: Tensor) -> Tensor:
        said, true = map(Circular.angle, self.planes(features).split(2, -1))
        return 10 * self.out(1 - (said - true).cos()[..., None])[..., 0]

    def loss(self, features: Tensor, wrong: Tensor) -> Tensor:
        logits = self.logits(features)
        labels = wrong.float().expand_as(logits)
        return functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")

    def forward(self, features: Tensor, probes: Mapping[str, Probe]) -> tuple[Tensor, Tensor]:
        chance = self.logits(features).sigmoid()
        return chance, chance > 0.5


def new_detector(name: str, layers: int, width: int) -> Detector:
    kinds = {"separate": Separate, "joint": JointCircular, "single": Detector}
    return kinds[name.split("-")[0]](name, layers, width)
