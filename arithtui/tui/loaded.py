"""What the model's process holds, as the app knows it."""

from dataclasses import dataclass

from arithtui.model.identity import Identity
from arithtui.probes.library import Entry
from arithtui.probes.manifest import Manifest


@dataclass(frozen=True)
class Loaded:
    model: Identity
    device: str
    probes: Entry | None
    refusal: str | None = None  # why the probe set that was asked for is not in use
    one_token_a_digit: bool = True

    @property
    def manifest(self) -> Manifest | None:
        return self.probes.manifest if self.probes else None

    @property
    def best_method(self) -> str:
        """What Fix applies: fused, where this model and these probes allow it."""
        manifest = self.manifest
        if manifest and (manifest.sampling == "balanced" or not self.one_token_a_digit):
            return "reprompt"
        return "dual-stream" if manifest and not manifest.fused_layers else "fused"
