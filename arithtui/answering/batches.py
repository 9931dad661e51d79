"""Many questions through the same loop, several in each pass of the model."""

from collections.abc import Iterator, Sequence

from arithtui.answering.answer import Answer
from arithtui.answering.events import Finished
from arithtui.answering.loop import Answering
from arithtui.answering.posing import Posed, pose
from arithtui.answering.setup import Setup
from arithtui.base.errors import InputError
from arithtui.base.progress import Report, Stage
from arithtui.model.decoder import Decoder
from arithtui.model.tape import Decoding, drive


def answer_all(
    setups: Sequence[Setup], questions: Sequence[str], report: Report
) -> Iterator[list[Answer]]:
    """For each question in turn, its answer under each setup.

    A question's setups start in the same pass, so they share every token until they part. As soon
    as one question is answered the next takes its place, so the batch stays full.
    """
    if not questions:
        return
    decoder = Decoder(setups[0].model)
    stage = Stage(report, "Answering", len(questions), "problems")

    def group(number: int, question: str) -> list[Decoding[Answer]]:
        answerings = [Answering(setup, _posed(setup, number, question)) for setup in setups]
        for answering in answerings:
            answering.is_followed = len(answerings) > 1
        return [answering.run() for answering in answerings]

    # A sum brings most of its tokens to its first pass, so fewer of them fill one.
    is_bare = _posed(setups[0], 1, questions[0]).prompt.expression is not None
    together = decoder.prompts if is_bare else decoder.sequences
    groups = (group(number, question) for number, question in enumerate(questions, 1))
    early: dict[int, Answer] = {}  # by running number: those that wait for an earlier question
    due = range(len(setups))
    for number, event in drive(decoder, groups, together):
        stage.advance(isinstance(event, Finished) / len(setups))
        if isinstance(event, Finished):
            early[number] = event.answer
            while all(each in early for each in due):
                yield [early.pop(each) for each in due]
                due = range(due.stop, due.stop + len(setups))


def _posed(setup: Setup, number: int, question: str) -> Posed:
    try:
        return pose(setup, question)
    except InputError as error:
        raise InputError(f"Problem {number:,} ({question[:40]!r}): {error}") from error
