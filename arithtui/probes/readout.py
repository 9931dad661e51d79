"""Reading one position with a probe set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from arithtui.base.errors import InputError
from arithtui.base.symbols import END
from arithtui.probes.bank import Bank
from arithtui.probes.fused import Memory
from arithtui.probes.kinds import Linear
from arithtui.probes.packing import packed
from arithtui.probes.probe_set import ProbeSet
from arithtui.probes.step_kind import StepKind
from arithtui.probes.targets import STREAM_TARGETS, TARGETS


@dataclass(frozen=True)
class Estimate:
    """What the probes make of a position. None is what this set has no probe for."""

    error_probability: float | None = None  # of the symbol that the model proposes
    flagged: float = 0  # 1 if one of paper A's detectors flags that symbol
    raw_sum: list[float] | None = None  # chances of 0 to 9
    carry_potential: float | None = None
    remainder: list[float] | None = None  # chances of 0 to 9
    true_digit: list[float] | None = None  # chances of the symbols
    fused: list[float] | None = None  # likewise
    carries: list[float] | None = None  # the lowest and the highest that the states leave open
    # By the symbol before and the symbol here: the chance that their carries fit together.
    agreement: list[list[float]] | None = None


class Readout:
    """`source` is the part of the set that reads the streams: fused, selective, control or
    last_layer.

    Without a fused reader, each stream comes from the layer at which its probe validated best.
    """

    def __init__(
        self, probes: ProbeSet, kind: str | None, detector: str | None, source: str = "fused"
    ) -> None:
        manifest = probes.manifest
        for what, name, names in (
            ("probes of the kind", kind, manifest.kinds),
            ("detector", detector, manifest.detectors),
        ):
            if name and name not in names:
                has = ", ".join(names) or "none"
                raise InputError(f"This probe set has no {what} {name}. It has: {has}.")
        if source != "fused" and getattr(probes, source) is None:
            raise InputError(f"This probe set has no {source.replace('_', '-')} probes.")
        self._probes, self._manifest, self._source = probes, manifest, source
        self.layer_numbers = manifest.layers
        self.kind = kind or manifest.default_kind
        self.detector = detector or next(iter(manifest.detectors), None)
        self._others = ("mlp",) if self.kind == "mlp" else ("logistic", "linear")
        self.selective = source == "selective"
        self._curves = {
            f"{c.kind}/{c.target}": c for c in manifest.curves if c.stream == "residual"
        }
        self._best = {
            (curve.kind, curve.target): manifest.layers.index(curve.best_layer)
            for curve in manifest.curves
            if curve.stream == "residual"
        }

    def threshold(self, kind: StepKind) -> float:
        """How sure the reader must be to override a flagged result."""
        if not self._source == self.detector == "fused":
            return 0
        return self._manifest.thresholds.of(kind)

    def gives(self, stream: str) -> bool:
        if self._probes.fused:
            return True
        return stream != "fused" and self._probe(stream) is not None

    def reads(self, position: int, proposed: int) -> bool:
        """Whether the set was trained on such a position."""
        if self._manifest.sampling == "balanced":
            return position == 0
        return self._manifest.sampling == "live" or proposed != END

    def estimate(
        self, residual: Tensor, symbols: Tensor, proposed: int, memory: Memory | None
    ) -> tuple[dict[str, Tensor], Memory | None]:
        """The fields of an `Estimate`. `memory` is what this gave at the position before."""
        probes = self._probes
        found: dict[str, Tensor] = {}
        if self._source == "last_layer":
            assert probes.last_layer
            features = probes.last_layer.scaler(residual[-1:, None])
            found = {
                s: _read(probes.last_layer, f"mlp/{s}", features)[0, 0] for s in STREAM_TARGETS
            }
        elif reader := getattr(probes, self._source):
            before, reader = memory, packed(reader)
            reading, memory = reader.read(residual[list(reader.design.layers)], symbols, before)
            chance = 1 - reading.fused[proposed].exp()
            found = {
                "raw_sum": reading.raw_sum.exp(),
                "carry_potential": reader.carry_potential(reading.potential),
                "carries": reader.open_carries(reading.potential),
                "true_digit": reading.true_symbol.exp(),
                "fused": reading.fused.exp(),
                "error_probability": chance,
            }
            if reading.remainder is not None:
                found["remainder"] = reading.remainder.exp()
            if before and reading.carry_out is not None:
                found["agreement"] = reader.agreement(before.carry_in, reading.carry_out)
        else:
            features = self._features(residual[None])
            for stream in STREAM_TARGETS:
                if name := self._probe(stream):
                    layer = self._best[name.split("/")[0], stream]
                    found[stream] = _read(probes.bank, name, features)[layer, 0]
            digit_probe = self._probe("true_digit")
            if digit_probe and isinstance(probes.bank.probes[digit_probe], Linear):
                found["true_digit"][END] = proposed == END  # it has no class for that
        if self.detector not in (None, "fused") and proposed == END:  # paper A's judge only digits
            found.pop("error_probability", None)
        elif self.detector not in (None, "fused"):
            assert self.detector
            chances, flags = probes.bank.detect(self.detector, self._features(residual[None]))
            layer = self._best["detector", self.detector]
            found |= {"error_probability": chances[layer, 0], "flagged": flags[layer, 0]}
        return found, memory

    def layers(self, residuals: Tensor, targets: Sequence[str]) -> dict[str, Tensor]:
        """By target, its probe's reading by position and layer of the set; and the error's."""
        bank, features = self._probes.bank, self._features(residuals)
        names = {target: self._probe(target) for target in targets}
        found = {target: _read(bank, name, features) for target, name in names.items() if name}
        # The fused detector is no one layer's, so in its place each layer's own probe is shown.
        if self.detector in bank.detectors:
            found["error"] = bank.detect(self.detector, features)[0]
        elif name := self._probe("error"):
            found["error"] = _read(bank, name, features)[..., 1]
        return {target: read.transpose(0, 1) for target, read in found.items()}

    @cached_property
    def uninformed(self) -> dict[int, tuple[str, ...]]:
        """By layer, the targets that validation found it to read no better than a guess."""
        curves = {target: self._curves.get(self._probe(target) or "") for target in TARGETS}
        curves["error"] = self._curves.get(f"detector/{self.detector}", curves["error"])
        return {
            layer: tuple(t for t, curve in curves.items() if curve and not curve.informative(layer))
            for layer in self.layer_numbers
        }

    def _features(self, residuals: Tensor) -> Tensor:
        return self._probes.bank.scaler(residuals.transpose(0, 1)[list(self._manifest.layers)])

    def _probe(self, target: str) -> str | None:
        """Of the chosen kind; of another where that kind cannot read the target."""
        names = (f"{kind}/{target}" for kind in (self.kind, *self._others, *self._manifest.kinds))
        return next((name for name in names if name in self._manifest.probes), None)


def _read(bank: Bank, name: str, features: Tensor) -> Tensor:
    """[layers, rows, classes] chances, or [layers, rows] real values."""
    read = bank.distribution if bank.probes[name].classes else bank.predict
    return read(name, features)
