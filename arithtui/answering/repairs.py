"""Changing a settled step's result, by the method that was chosen."""

import re
from collections.abc import Callable
from dataclasses import replace

from arithtui.answering.answer import Answer
from arithtui.answering.corrector import Corrector, Proposal, replacing
from arithtui.answering.setup import Setup
from arithtui.answering.shown import Shown
from arithtui.answering.splitting import SplitError, is_long
from arithtui.answering.stepwise import Stepwise
from arithtui.answering.written import WrittenStep, marked
from arithtui.arithmetic.parsing import equations
from arithtui.base.readouts import Numeral, Step
from arithtui.base.symbols import to_symbols
from arithtui.correction.rules import Rule, doubt_in_the_light_of, gives_way
from arithtui.model.reply import Reply
from arithtui.model.tape import Decoding

_SURE = 0.05  # the error probability up to which fused's result needs no second opinion
_STRICTEST_FOR_A_SECOND_RESULT = 0.95  # threshold; the set's own were chosen for fused's results
_NO_RESULT = Numeral(written="", digits=())
_NO_VERDICT = {"error_probability": None, "flagged": False}


class Repairs:
    """Each leaves the reply with the new result, and after it whatever followed the old."""

    def __init__(
        self,
        setup: Setup,
        reply: Reply,
        corrector: Corrector,
        shown: Shown,
        ask_part: Callable[[str], Decoding[Answer]],
        in_words: bool,
    ) -> None:
        self._setup, self._reply, self._corrector = setup, reply, corrector
        self._shown, self._ask_part, self._in_words = shown, ask_part, in_words

    def repair(self, found: equations.Equation, written: WrittenStep, step: Step) -> Decoding[Step]:
        """`step` is as the corrector read it. Only evaluation's oracles are told of `found`."""
        setup = self._setup
        if setup.rewrite and (result := setup.rewrite(found)):
            return (yield from self._write(written, step, result))
        if step.flagged and self.splits(written.expression):
            return (yield from self._in_parts(written, step, marked(step, found)))
        if setup.needs_flag and not step.flagged:
            return step
        rule = setup.oracle(found) if setup.oracle and step.covered else setup.rule
        if rule is None:
            return step
        proposal = yield from self._proposal(written, step, rule)
        to_beat = proposal.error_probability
        asks_alone = self._in_words and setup.options.correct == "stepwise"
        if asks_alone and to_beat is not None and to_beat > _SURE:
            alone = yield from self._alone(written, step, to_beat)
            if alone:
                return alone
        return (yield from self._corrector.adopt(written, step, proposal))

    def splits(self, expression: str) -> bool:
        return self._setup.options.correct == "stepwise" and is_long(expression)

    def supply(self, expression: str, chain: Step | None = None) -> Decoding[Step | None]:
        """A result for bare arithmetic to which the model gave none, if the method can give one.

        The model echoed it, or wrote another expression in its place, whose step is `chain`.
        """
        reply, own = self._reply, list(self._reply.tokens)
        number = re.match(r" ?[0-9]+", reply.text)
        if not (self.splits(expression) or (number and self._setup.rule)):
            return chain
        # A step is found by its result, so the reply's first number stands in for one.
        zero = " 0" if reply.opening.endswith(" =") else "0"
        reply.rewrite(0, reply.model.encode_more(number[0] if number else zero))
        reply.close(len(reply.tokens))
        step = yield from self._repair_stand_in(chain or _NO_RESULT)
        if step and chain and not self.splits(expression) and not self._overrules(step, chain):
            step = None
        if step and not step.unfinished:
            return step
        reply.rewrite(0, own)
        if step and chain:
            return chain.model_copy(update={"parts": step.parts, "unfinished": step.unfinished})
        return step or chain

    def _overrules(self, step: Step, chain: Step) -> bool:
        """No detector judges whether a chain answers the question, so the reader must be sure."""
        doubt = step.new_error_probability
        is_sure = doubt is not None and 1 - doubt > self._corrector.threshold(step)
        return is_sure and step.written != chain.written

    def _repair_stand_in(self, own: Numeral) -> Decoding[Step | None]:
        """The step that comes of it, with `own` as the model's result. None if nothing does."""
        found = next(iter(equations.find_steps(self._reply.whole, final=True)), None)
        if found is None:
            return None
        written = WrittenStep.of(found, self._reply)
        stand_in = yield from self._read_anew(written)
        numeral = {name: getattr(own, name) for name in Numeral.model_fields}
        before = stand_in.model_copy(
            update=numeral | _NO_VERDICT | {"span": (0, 0), "truth": found.truth}
        )
        if self.splits(written.expression):
            step = yield from self._in_parts(written, stand_in, before)
        else:
            step = yield from self.repair(found, written, stand_in)
        if step.unfinished:
            return before.model_copy(update={"parts": step.parts, "unfinished": step.unfinished})
        return marked(replacing(before, step), found) if step.original else None

    def _proposal(self, written: WrittenStep, step: Step, rule: Rule) -> Decoding[Proposal]:
        """The rule's number if it may stand, and else the model's own."""
        doubt, threshold = step.error_probability, self._corrector.threshold(step)
        if not self._setup.needs_flag or doubt is None:
            return (yield from self._corrector.propose(written, step, rule))
        if doubt > threshold:
            proposal = yield from self._corrector.propose(written, step, rule)
            if gives_way(doubt, proposal.error_probability or 0, threshold):
                return proposal
        return Proposal(None, doubt)

    def _in_parts(self, written: WrittenStep, step: Step, shown: Step) -> Decoding[Step]:
        """`shown` is what the user sees of the step while its parts come in."""
        stepwise = Stepwise(
            self._ask_part,
            lambda parts: self._shown.step(shown.model_copy(update={"parts": parts})),
        )
        try:
            result = yield from stepwise.work_out(written.expression, self._reply.room)
            differs = to_symbols(result) != to_symbols(written.result)
            if differs and not self._outweighs(shown, stepwise.error_probability):
                raise SplitError("the probes doubt its parts too")
        except SplitError as reason:
            return step.model_copy(update={"parts": stepwise.parts, "unfinished": str(reason)})
        new = yield from self._write(written, step, result)
        return new.model_copy(update={"parts": stepwise.parts})

    def _alone(self, written: WrittenStep, step: Step, to_beat: float) -> Decoding[Step | None]:
        """A simple step as a question of its own, if that gives a result that is less in doubt."""
        stepwise = Stepwise(self._ask_part, lambda _: iter(()))
        try:
            result = yield from stepwise.work_out(written.expression, self._reply.room)
        except SplitError:
            return None
        doubt = stepwise.error_probability
        if not stepwise.parts[0].covered or doubt >= to_beat or not self._outweighs(step, doubt):
            return None
        if to_symbols(result) != to_symbols(written.result):
            step = yield from self._write(written, step, result)
        return step.model_copy(update={"parts": stepwise.parts})

    def _outweighs(self, step: Step, other: float) -> bool:
        """`other` is the error probability of a result that the model came to another way."""
        if step.error_probability is None:
            return True
        threshold = min(self._corrector.threshold(step), _STRICTEST_FOR_A_SECOND_RESULT)
        return doubt_in_the_light_of(step.error_probability, other) > threshold

    def _write(self, written: WrittenStep, step: Step, result: str) -> Decoding[Step]:
        """Put `result` in the place of the model's, and read it there."""
        if result == written.result:
            return replacing(step, step)
        tokens = self._reply.replace(written.span, result)
        span = written.span[0], written.span[0] + len(result)
        plain = written.plain and result.isdigit()
        new = replace(written, result=result, plain=plain, span=span, tokens=tokens)
        return replacing(step, (yield from self._read_anew(new)))

    def _read_anew(self, written: WrittenStep) -> Decoding[Step]:
        """For a result that the model did not write itself."""
        yield from self._reply.review(written.tokens)
        yield from self._corrector.prepare(written)
        return self._corrector.read(written)
