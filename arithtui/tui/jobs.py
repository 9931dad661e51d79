"""The jobs that run in the model's process. The app knows them only by name."""

from pathlib import Path
from typing import Any

from arithtui.answering.answer import Answer, Digit
from arithtui.errors import InputError
from arithtui.explorer import Explorer
from arithtui.probes import library
from arithtui.startup import long_lived
from arithtui.tui.loaded import Loaded
from arithtui.tui.owner import Launch
from arithtui.tui.service import Job

_WARM_UPS = ("100 + 200", "Sam has 100 pens and buys 200 more. How many pens has he now?")


class _LenientExplorer(Explorer):
    """Keeps its model when a probe set is refused, so that the user can train another."""

    refusal: str | None = None

    def use_probes(self, probes: str | Path | None) -> None:
        try:
            super().use_probes(probes)
            self.refusal = None
        except InputError as error:
            self.refusal = str(error)


def load(job: Job, launch: Launch) -> Loaded:
    job.service.explorer = None
    with long_lived():
        job.service.explorer = _LenientExplorer(
            launch.model,
            device=launch.device,
            dtype=launch.dtype,
            trust_remote_code=launch.trust_remote_code,
            report=job.report,
        )
    return use_probes(job, launch.probes) if launch.probes else _loaded(job)


def use_probes(job: Job, probes: str | None) -> Loaded:
    """None takes the model's default set."""
    job.explorer.use_probes(probes or library.default_for(job.explorer.model.identity))
    return _loaded(job)


def _loaded(job: Job) -> Loaded:
    explorer = job.explorer
    assert isinstance(explorer, _LenientExplorer)
    folder, refusal = explorer.probes_folder, explorer.refusal
    if not folder and not refusal:  # a set whose manifest cannot be read may be this model's
        refusal = next((found.problem for found in library.entries() if found.problem), None)
    probes = library.entry(folder) if folder else None
    model = explorer.model
    return Loaded(model.identity, str(model.device), probes, refusal, model.one_token_a_digit)


def warm(job: Job) -> None:
    """Fill the caches of the prompts' beginnings."""
    for question in _WARM_UPS:
        job.give_way()
        job.explorer.ask(question, max_tokens=1)


def ask(job: Job, question: str, options: dict[str, Any]) -> None:
    for event in job.explorer.stream(question, **options):
        job.send(event)


def push(job: Job, answer: Answer, digit: Digit, alpha: float) -> list[float]:
    from arithtui.analysis import steering  # which the first answer need not wait for

    return steering.push(job.explorer, answer, digit, alpha)
