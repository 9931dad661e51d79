"""What a probe set says about itself. The faces read this without loading torch."""

from typing import Any

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from arithtui.base.files import Record, Sealed
from arithtui.base.options import DEFAULT_STYLE
from arithtui.base.scores import Score
from arithtui.base.wording import BUILT_IN, Wording
from arithtui.model.identity import Identity
from arithtui.probes.step_kind import LONG, StepKind, Thresholds

MANIFEST = "manifest.json"
_NEARLY = 0.8  # of the best kind's accuracy
_WORDING = TypeAdapter(Wording)


class ReaderDesign(Record):
    """The shape of a reader that gives whole results."""

    layers: tuple[int, ...]
    carries: tuple[int, int]  # the lowest and the highest that it tells apart
    units: int = 512  # of its first hidden layer; a linear reader has none
    gated: bool = False  # whether its network has gated blocks, half as wide as `units`
    logits: bool = True  # whether it weighs the model's own probabilities
    carry_out: bool = False  # whether it reads the carry that leaves a column
    marks: bool = False  # whether it reads a point, a minus sign and a quotient's remainder


class Selectivity(Record):
    """Shares of whole test results right, when a reader is fitted on the same states for the step
    that was asked, and for its twin, which never was.
    """

    reader: str  # "fused", "selective" or "paper-b"
    task: str
    asked: float
    twin: float
    n: int

    def scores(self) -> tuple[Score, Score]:
        asked, twin = (Score.rate(round(s * self.n), self.n) for s in (self.asked, self.twin))
        return asked, twin


class TwinCurve(Record):
    """Test accuracy by layer, of a probe and of its twin. Both learnt from the same rows."""

    asked: tuple[float, ...]
    twin: tuple[float, ...]
    n: int
    selectivity: float  # the widest gap between the two at any layer, on validation data


class Curve(Record):
    """One probe's or detector's held-out accuracy at each layer."""

    kind: str  # a probe kind, or "detector"
    target: str  # a target, or the detector's name
    stream: str = "residual"
    layers: tuple[int, ...]
    validation: tuple[float, ...]
    test: tuple[float, ...]
    n: int  # test rows
    majority: float  # the test accuracy of always giving the commonest training label
    # The validation accuracy that knowing only the position and the operator gives, plus twice its
    # standard error.
    to_beat: float = 0
    twin: TwinCurve | None = None

    def informative(self, layer: int) -> bool:
        return self.validation[self.layers.index(layer)] > self.to_beat

    @property
    def best_layer(self) -> int:
        """Chosen on the validation data."""
        return self.layers[self.validation.index(max(self.validation))]

    def score(self, layer: int | None = None) -> Score:
        accuracy = self.test[self.layers.index(self.best_layer if layer is None else layer)]
        return Score.rate(round(accuracy * self.n), self.n)


class DetectorScores(Record):
    accuracy: Score
    majority: Score
    balanced_accuracy: Score
    auroc: Score
    calibration_error: Score


class TaskScores(Record):
    """On the test problems of one task under one prompt."""

    task: str
    prompt: str
    # Results that are right at every position read, by method; "none" is the model alone.
    results: dict[str, Score]
    # Per position, for the set's detector and for the "model's confidence".
    detectors: dict[str, DetectorScores]


class Transfer(Record):
    """An MLP probe that was trained under one prompt and tested under another."""

    target: str
    layer: int
    trained_on: str
    tested_on: str
    accuracy: Score
    majority: float


class StyleTrial(Record):
    """Shares of final answers right, when the model alone solved the same word problems."""

    source: str  # of the problems: "solutions", for the validation part of that file, or "built-in"
    tokens: int  # the most that an answer could take
    scores: dict[str, Score]  # by style


class Manifest(Sealed):
    REMEDY = "Restore the probe set, or train it again."
    VERSION = 3

    format_version: int = VERSION
    model: Identity
    weights: str = ""  # the file beside this one; its name holds its SHA-256's first half
    recipe: dict[str, Any]
    prompts: dict[str, str]  # by name, as given to the model for one training problem
    sampling: str  # of the store: see `Collection`
    layers: tuple[int, ...]  # at which each of `probes` reads
    probes: tuple[str, ...]  # "kind/target"
    hidden: int
    detectors: tuple[str, ...]  # the first is the default
    # Of "fused", "selective" and "control", those that it has.
    readers: dict[str, ReaderDesign] = Field(default_factory=dict)
    thresholds: Thresholds = Thresholds()
    last_layer: bool = False  # whether it has the probes of paper B's recipe
    carries: tuple[int, int]  # the lowest and the highest that were met in training
    steering: float = 0  # the multiple that `steer` adds
    coverage: tuple[StepKind, ...] = ()
    harmed: tuple[StepKind, ...] = ()  # left out, as too few of their right results survived
    judged_only: tuple[StepKind, ...] = ()  # harmed too, but kept for stepwise to ask again
    unproven: tuple[StepKind, ...] = ()  # trained on, but not shown by validation to be read
    examples: tuple[str, ...] = ()  # covered validation questions that the model got wrong
    style: str = "structured"  # for word problems; formats 1 and 2 have no choice but this
    style_trial: StyleTrial | None = None  # on which that choice rests
    selective_coverage: tuple[StepKind, ...] = ()
    selectivity: tuple[Selectivity, ...] = ()
    curves: tuple[Curve, ...] = ()
    scores: tuple[TaskScores, ...] = ()
    transfer: tuple[Transfer, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: Any) -> Any:
        """Formats 1 and 2 describe their readers by layers alone."""
        if not isinstance(fields, dict) or "fused_layers" not in fields:
            return fields
        fields = dict(fields)
        shared = {"carries": fields.get("carries"), "carry_out": fields.pop("carry_out", False)}
        layers = {name: fields.pop(f"{name}_layers", ()) for name in ("fused", "control")}
        fields["readers"] = {
            name: shared | {"layers": some, "logits": name == "fused"}
            for name, some in layers.items()
            if some
        }
        return fields

    def covers(self, kind: StepKind, plain: bool = True) -> bool:
        """A step is not `plain` if it has separators, or its result a sign or a point."""
        including = [each for each in self.coverage if each.includes(kind)]
        validated = any(plain or each.broad or each.decimals for each in including)
        return validated and kind not in self.harmed

    def may_rewrite(self, kind: StepKind) -> bool:
        """Whether a reader may choose the digits of such a step, if it is covered."""
        operators = {each.operator for each in self.coverage if each.includes(kind)}
        return operators != {LONG} and kind not in self.judged_only

    @property
    def wording(self) -> Wording:
        """What the set was trained under."""
        try:
            return _WORDING.validate_python(self.recipe["collection"]["wording"])
        except (LookupError, TypeError, ValidationError):
            return BUILT_IN

    @property
    def default_kind(self) -> str:
        """On validation data, the most selective of those that read the raw sum nearly as well
        as the best. Without twins, the MLP.
        """
        sums = [curve for curve in self.curves if curve.twin and curve.target == "raw_sum"]
        enough = _NEARLY * max((max(curve.validation) for curve in sums), default=0)
        gaps = {c.kind: c.twin.selectivity for c in sums if c.twin and max(c.validation) >= enough}
        return max(self.kinds, key=lambda kind: (gaps.get(kind, -1), kind == "mlp"))

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.split("/")[0] for name in self.probes))


def style_in_use(chosen: str | None, probes: Manifest | None) -> str:
    """For word problems: the user's choice, or else the probe set's."""
    return chosen or (probes.style if probes else DEFAULT_STYLE)
