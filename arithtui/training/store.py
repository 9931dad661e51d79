"""The activation store: a folder of whole shards, read one layer at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from torch import Tensor

from arithtui.base.errors import InputError
from arithtui.base.files import Sealed, write_whole
from arithtui.base.progress import Report, Stage, silent
from arithtui.model.identity import Identity
from arithtui.render.tables import Table
from arithtui.training.recipe import Collection
from arithtui.training.rows import Rows

MANIFEST = "store.json"


class StoreManifest(Sealed):
    REMEDY = "Delete the store's folder and collect again."
    VERSION = 2

    format_version: int = VERSION
    model: Identity
    collection: Collection
    problems_digest: str  # of the problems and their prompts, as they were planned
    shards: int  # when complete

    @property
    def layers(self) -> tuple[int, ...]:
        return self.collection.layers_of(self.model.layers)


def shard_path(folder: Path, index: int) -> Path:
    return folder / f"shard-{index:05d}.safetensors"


def in_16_bits(states: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each state scaled to fit float16, and its scale."""
    scale = states.abs().amax(-1, keepdim=True).clamp(min=1e-20) / 2**14
    return (states / scale).half().cpu().numpy(), scale.cpu().numpy()


def write_shard(path: Path, rows: Rows, pieces: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    """Each piece is `in_16_bits` of the next [rows, streams, layers, width] states."""
    manifest = StoreManifest.read(path.with_name(MANIFEST))
    streams, layers = manifest.collection.streams, manifest.layers
    arrays = {field.name: getattr(rows, field.name) for field in fields(Rows)}
    for (i, stream), (j, layer) in product(enumerate(streams), enumerate(layers)):
        name = f"{stream}.{layer}"
        arrays[name] = np.concatenate([values[:, i, j] for values, _ in pieces])
        arrays[f"{name}.scale"] = np.concatenate([scale[:, i, j] for _, scale in pieces])
    checks = {name: str(crc32(array.data)) for name, array in arrays.items()}
    write_whole(path, save(arrays, metadata=checks | {"owner": _owner(manifest, path)}))


def _owner(manifest: StoreManifest, shard: Path) -> str:
    return f"{manifest.checksum}/{shard.stem}"


class Store:
    """A complete store, for reading."""

    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).exists():
            raise InputError(f"{folder} is not an activation store. `arithtui collect` makes one.")
        self.folder = folder
        self.manifest = StoreManifest.read(folder / MANIFEST)
        self.collection = self.manifest.collection
        self.layers = self.manifest.layers
        self._shards = [shard_path(folder, index) for index in range(self.manifest.shards)]
        if missing := [path for path in self._shards if not path.exists()]:
            raise InputError(
                f"{folder} is unfinished: {len(missing)} of {len(self._shards)} shards are "
                f"missing, from {missing[0].name}. Run the command that began it again."
            )

    def __repr__(self) -> str:
        return f"<Store {self.folder}: {len(self.rows):,} rows of {self.manifest.model.name}>"

    def _repr_html_(self) -> str:
        parts = tuple((part.task, part.prompt, part.count) for part in self.collection.parts)
        table = Table(title=repr(self)[1:-1], columns=("task", "prompt", "problems"), rows=parts)
        return table._repr_html_()

    @cached_property
    def _pieces(self) -> list[Rows]:
        pieces = []
        for path in self._shards:
            with _opened(path, self.manifest) as read:
                names = [field.name for field in fields(Rows)]
                pieces.append(Rows.stored({n: read(n) for n in names if n in read.names}))
        return pieces

    @cached_property
    def rows(self) -> Rows:
        return Rows.join(self._pieces)

    def states(
        self,
        layers: Sequence[int],
        index: np.ndarray,
        stream: str = "residual",
        report: Report = silent,
    ) -> Tensor:
        """[layers, len(index), width]: the states of the rows numbered in `index`."""
        if stream not in self.collection.streams or not set(layers) <= set(self.layers):
            raise InputError(
                f"{self.folder} lacks the {stream} states of layers {list(layers)}. "
                "Collect them into a new folder, with --streams and --layers."
            )
        states = torch.empty(len(layers), len(index), self.manifest.model.width)
        starts = np.cumsum([0] + [len(piece) for piece in self._pieces])
        order = np.argsort(index, kind="stable")
        bounds = np.searchsorted(index[order], starts)
        stage = Stage(report, "Reading states", len(self._shards), "shards")
        for number, path in enumerate(self._shards):
            places = order[bounds[number] : bounds[number + 1]]
            inside = index[places] - starts[number]
            if len(places):
                with _opened(path, self.manifest) as read:
                    for column, layer in enumerate(layers):
                        values = torch.from_numpy(read(f"{stream}.{layer}")[inside])
                        scale = torch.from_numpy(read(f"{stream}.{layer}.scale")[inside])
                        states[column, places] = values.float().mul_(scale)
            stage.advance()
        return states

    def prompts(self) -> np.ndarray:
        """The name of each row's prompt."""
        return np.array([part.prompt for part in self.collection.parts])[self.rows.part]


@contextmanager
def _opened(path: Path, manifest: StoreManifest) -> Iterator[Any]:
    """A function that reads one array of a shard and checks it."""

    def read(name: str) -> np.ndarray:
        array = file.get_tensor(name)
        if str(crc32(array.data)) != metadata.get(name):
            raise SafetensorError(f"{name} fails its checksum")
        return array

    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            if metadata.get("owner") not in (None, _owner(manifest, path)):  # it is optional
                raise SafetensorError("it was made for another store, or another place in this one")
            read.names = set(file.keys())  # type: ignore[attr-defined]
            yield read
    except (SafetensorError, OSError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and run the command that made the store "
            "again to replace it."
        ) from error
