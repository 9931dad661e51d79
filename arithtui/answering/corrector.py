"""Reading one step of a reply, and repairing its result. The true result never comes here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from arithtui.answering.coverage import Coverage
from arithtui.answering.reading import ResultReader
from arithtui.answering.spelling import Spelling, Tokens
from arithtui.answering.written import WrittenStep
from arithtui.arithmetic.operations.operation import operation_of
from arithtui.base.readouts import Numeral, Step
from arithtui.base.symbols import END, NAMES, to_number, to_symbols
from arithtui.correction import rules
from arithtui.correction.search import Symbols, best_number
from arithtui.model.decoder import Prediction, Query
from arithtui.model.reply import Reply
from arithtui.model.serving import Read
from arithtui.model.tape import Decoding
from arithtui.probes.readout import Readout


class Proposal(NamedTuple):
    symbols: Symbols | None  # None is the model's own result
    error_probability: float | None


class Corrector:
    """Serves the steps of one reply in turn. The steps that it gives are not yet marked."""

    def __init__(
        self, reply: Reply, coverage: Coverage, readout: Readout | None, layers: bool
    ) -> None:
        self._reply, self._model = reply, reply.model
        self._coverage, self._readout, self._layers = coverage, readout, layers
        self._reader: ResultReader | None = None
        self._reading: tuple[int, str, bool] | None = None  # what that reader is for
        self._parted: dict[Tokens, Prediction] = {}  # see `prepare`

    def prepare(self, written: WrittenStep) -> Decoding[None]:
        """Call this before `read`. Where a minus sign shares its token with the text before it,
        no state stands between the two, so the result is read once more with them apart.
        """
        lead, tokens = self._tokens(written)
        self._parted = {}
        if lead:
            before = self._reply.sequence(written.tokens.start) + lead
            (read,) = yield Read([Query([*before, *tokens], len(tokens) + 1)])
            self._parted = {tokens[:length]: each for length, each in enumerate(read)}

    def read(self, written: WrittenStep) -> Step:
        """The step as far as it is written. Positions that were read before cost nothing."""
        reply, span, shape = self._reply, written.tokens, operation_of(written.expression).shape
        note = self._coverage.why_not_covered(written, self._readout)
        covered = note is None
        if self._reader is None or self._reading != (span.start, written.expression, covered):
            self._reader = ResultReader(self._model, self._readout, shape, covered)
            self._reading = span.start, written.expression, covered
        reader = self._reader
        tokens = (
            self._tokens(written)[1] if self._parted else (*reply.tokens[span.start : span.stop],)
        )
        ended = covered and span.stop < len(reply.tokens)
        # The next position may have come in the same pass, and two are read more quickly at once.
        has_next = ended or (covered and reply.is_ahead)
        befores = [tokens[:length] for length in range(len(tokens) + has_next)]
        for before in befores:
            known = reader.prediction(before) or self._parted.get(before)
            reader.read(before, known or reply.predicted(span.start + len(before)))
        if self._layers:
            reader.read_layers(befores)
        spelling = Spelling.of(
            self._model, written.result, span.start, tokens, ended, written.expression
        )
        chance, flagged = reader.verdict(spelling)
        return Step(
            **dict(reader.result(spelling)),
            expression=written.expression,
            truth=None,
            correct=None,
            span=written.span,
            covered=covered,
            note=note,
            task=None if covered else self._coverage.task_for(written),
            error_probability=chance,
            flagged=flagged,
            settled=written.settled,
        )

    def threshold(self, step: Step) -> float:
        """For this step's result: see `rules.gives_way`."""
        kind = self._coverage.kind(step.expression)
        return self._readout.threshold(kind) if self._readout else 0

    def propose(self, written: WrittenStep, step: Step, rule: rules.Rule) -> Decoding[Proposal]:
        """The number that `rule` chooses for the result that was read last. The reply stays."""
        own = Proposal(None, step.error_probability)
        if not (step.covered and self._coverage.may_rewrite(written)):
            return own
        with self._trying(written) as read:
            symbols = yield from best_number(read, rules.where_read(rule))
        if symbols is None or to_symbols(to_number(symbols)) == to_symbols(written.result):
            return own
        with self._trying(written) as read:
            yield from read(symbols)  # a number of the greatest length has not been read to its end
        assert self._reader
        return Proposal(symbols, self._reader.verdict(self._spelling(written, symbols))[0])

    def adopt(self, written: WrittenStep, step: Step, proposal: Proposal) -> Decoding[Step]:
        """Put the proposal in the result's place, before whatever followed that."""
        if (symbols := proposal.symbols) is None:
            return step
        with self._trying(written) as read:
            for length in range(len(symbols) + 1):
                yield from read(symbols[:length])
        reply, span, spelling = self._reply, written.tokens, self._spelling(written, symbols)
        lead, _ = self._tokens(written)
        reply.rewrite(span.start, [*lead, *spelling.tokens, *reply.tokens[span.stop :]])
        assert self._reader
        if self._layers:
            self._reader.read_layers(spelling.tokens[:length] for length in range(len(symbols) + 1))
        changes = dict(self._reader.result(spelling, own=step))
        changes["span"] = step.span[0], step.span[0] + len(spelling.number)
        changes["error_probability"] = proposal.error_probability
        return replacing(step, step.model_copy(update=changes))

    @contextmanager
    def _trying(self, written: WrittenStep) -> Iterator[Callable[..., Decoding[rules.Evidence]]]:
        """A way to read the position after any symbols that stand in the result's place."""
        reply, reader, start = self._reply, self._reader, written.tokens.start
        assert reader
        own, (lead, _) = reply.tokens[start:], self._tokens(written)

        def read(symbols: Symbols) -> Decoding[rules.Evidence]:
            tokens = self._spell(symbols)
            if not (prediction := reader.prediction(tokens)):
                reply.rewrite(start, [*lead, *tokens])
                prediction = yield from reply.predict()
            return reader.read(tokens, prediction)

        yield read
        if reply.tokens[start:] != own:
            reply.rewrite(start, own)

    def _spelling(self, written: WrittenStep, symbols: Symbols) -> Spelling:
        start = written.tokens.start + len(self._tokens(written)[0])
        return Spelling.of(self._model, to_number(symbols), start, self._spell(symbols), ended=True)

    def _tokens(self, written: WrittenStep) -> tuple[list[int], Tokens]:
        """Tokens for any text that shares the result's first token, and those of the result."""
        reply, model, span, (start, end) = self._reply, self._model, written.tokens, written.span
        joined = reply.text[reply.ends[span.start - 1] if span.start else 0 : start]
        if reply.parts_from_result(joined):
            return model.encode_more(joined), tuple(model.encode_more(reply.text[start:end]))
        return [], tuple(reply.tokens[span.start : span.stop])

    def _spell(self, symbols: Symbols) -> Tokens:
        model = self._model
        return tuple(
            model.digit_tokens[symbol] if symbol < END else model.encode_more(NAMES[symbol])[0]
            for symbol in symbols
        )


def replacing(own: Step, new: Step) -> Step:
    """`new`, keeping the model's own result and the detector's verdict on that."""
    verdict = {
        name: getattr(own, name) for name in ("covered", "note", "error_probability", "flagged")
    }
    original = Numeral(**{name: getattr(own, name) for name in Numeral.model_fields})
    doubt = new.new_error_probability if new.original else new.error_probability
    replaced = {"original": original, "new_error_probability": doubt}
    return new.model_copy(update=verdict | replaced)
