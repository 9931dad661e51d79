"""What says that stored states and probes belong to a model."""

from arithtui.base.errors import InputError
from arithtui.base.files import Record

NARROW = 1_024  # the width up to which a model is small enough to trade memory for speed


class Identity(Record):
    name: str
    fingerprint: str
    layers: int  # the embedding and each block
    width: int

    def require(self, loaded: "Identity", what: object) -> None:
        """Refuse `what`, which was made with this model, unless `loaded` has its weights."""
        if loaded.fingerprint == self.fingerprint:
            return
        other = "a copy with other weights" if loaded.name == self.name else loaded.name
        raise InputError(
            f"{what} was made for {self.name} (weights {self.fingerprint}), but the model here is "
            f"{other} (weights {loaded.fingerprint}). Load that model, or train for this one."
        )
