"""The greedy loop: a sequence that can be extended, rewound and asked what comes next.

Decoding is written as generators that yield a `Read` whenever they need the model, so the
same code runs alone or, through `drive`, with many others in each pass.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from arithtui.model.decoder import Decoder, Prediction, Query
from arithtui.model.language_model import LanguageModel
from arithtui.model.serving import Read, Replies, Server

T = TypeVar("T")
Decoding = Generator[Any, Any, T]  # yields each `Read`, and anything else for its caller

_CONTEXT = 4  # prompt tokens decoded with the text, or its first space could be lost
_DRAFT = 8  # tokens copied from the context and checked in one pass
_MATCH = 4  # the most tokens that are compared to find a draft


class Tape:
    """The tokens generated after one prompt, with the prediction that stood before each."""

    def __init__(
        self, model: LanguageModel, prompt: Sequence[int], limit: int, drafts: bool = False
    ) -> None:
        self.model = model
        self._prompt = list(prompt)
        self._limit = min(limit, model.context_length - len(prompt))
        self._draft = _DRAFT if drafts else 0
        self.stop_tokens = model.stop_tokens
        self._before = len(model.decode(self._prompt[-_CONTEXT:]))
        self._known: dict[tuple[int, ...], Prediction] = {}  # by the tokens before; some run ahead
        self.tokens: list[int] = []
        self.ends: list[int] = []  # for each token, the length of the text up to its end
        self.text = ""

    @property
    def stopped(self) -> bool:
        return bool(self.tokens) and self.tokens[-1] in self.stop_tokens

    @property
    def finished(self) -> bool:
        return self.stopped or len(self.tokens) >= self._limit

    @property
    def room(self) -> int:
        """How many more tokens the model's context holds."""
        return self.model.context_length - len(self._prompt) - len(self.tokens)

    def sequence(self, length: int) -> list[int]:
        """The prompt and the first `length` tokens."""
        return self._prompt + self.tokens[:length]

    def predicted(self, index: int) -> Prediction:
        """What the model made of everything before token `index`."""
        return self._known[tuple(self.tokens[:index])]

    @property
    def is_ahead(self) -> bool:
        """Whether the next token is known without a pass."""
        return not self.finished and tuple(self.tokens) in self._known

    def predict(self) -> Decoding[Prediction]:
        """What the model makes of the tape as it stands. Drafts are checked in the same pass."""
        here = tuple(self.tokens)
        if here not in self._known:
            sequence = self.sequence(len(here))
            most = min(self._draft, self._limit - len(here) - 1)
            drafts = self._drafts(sequence, most) if most > 0 else [[]]
            queries = [Query(sequence + draft, len(draft) + 1) for draft in drafts]
            replies = yield Read(queries, Query(sequence))
            for draft, predictions in zip(drafts, replies, strict=False):
                for length, prediction in enumerate(predictions):
                    self._known[*here, *draft[:length]] = prediction
        return self._known[here]

    def review(self, tokens: range) -> Decoding[None]:
        """Have the model read tokens that it did not choose, for what it predicts around each."""
        lengths = range(tokens.start, tokens.stop + 1)
        (predictions,) = yield Read([Query(self.sequence(tokens.stop), len(lengths))])
        for length, prediction in zip(lengths, predictions, strict=True):
            self._known[tuple(self.tokens[:length])] = prediction

    def _drafts(self, sequence: list[int], most: int) -> list[list[int]]:
        """Guesses at what follows, of at most `most` tokens each."""
        return [copy_draft(sequence, most)]

    def step(self) -> Decoding[None]:
        """Append the model's greedy choice."""
        prediction = yield from self.predict()
        self.extend([prediction.token])

    def extend(self, tokens: Iterable[int]) -> None:
        for token in tokens:
            self.tokens.append(token)
            # Under byte fallback, half a character also hides the whole ones just before it.
            self.text = max(self._decoded(), self.text, key=len)
            self.ends.append(len(self.text))

    def rewind(self, length: int) -> None:
        """Keep the first `length` tokens."""
        del self.tokens[length:], self.ends[length:]
        self.text = self._decoded()

    def rewrite(self, start: int, tokens: Iterable[int]) -> None:
        """Put `tokens` in the place of all from `start` on."""
        self.rewind(start)
        self.extend(tokens)

    def close(self, length: int) -> None:
        """End the tape after `length` tokens, as if the model had stopped there."""
        self.rewrite(length, [min(self.stop_tokens)])

    def halt(self) -> None:
        """Lower the limit to the tokens that there are."""
        self._limit = min(self._limit, len(self.tokens))

    def allow(self, more: int) -> None:
        """Raise the limit, for tokens that the model did not choose."""
        self._limit = min(self._limit + more, self.model.context_length - len(self._prompt))

    def release(self, length: int) -> None:
        """Free the states before token `length`, to which the tape will not be rewound."""
        for before in [before for before in self._known if len(before) < length]:
            del self._known[before]

    def _decoded(self) -> str:
        text = self.model.decode(self._prompt[-_CONTEXT:] + self.tokens)[self._before :]
        return text if self.finished else text.rstrip("\ufffd")  # half a character waits


def copy_draft(sequence: list[int], most: int) -> list[int]:
    """What followed when `sequence` last ended as it does now: more, the closer the match."""
    best, after = 0, 0
    last = len(sequence) - 1
    for index in range(last - 1, _MATCH - 2, -1):
        if sequence[index] == sequence[last]:
            size = 1
            while size < _MATCH and sequence[index - size] == sequence[last - size]:
                size += 1
            if size > best:
                best, after = size, index + 1
            if best == _MATCH:
                break
    return sequence[after : after + most * best // _MATCH]


def without_events(decoding: Decoding[T]) -> Decoding[T]:
    """`decoding`, with only its requests passed on."""
    sent = None
    while True:
        try:
            item = decoding.send(sent)
        except StopIteration as end:
            return end.value
        sent = (yield item) if isinstance(item, Read) else None


@dataclass
class _Running:
    number: int
    decoding: Decoding[Any]
    predictions: Replies | None = None  # for its last request

    def advance(self, server: Server) -> Generator[tuple[int, Any], None, Read | None]:
        """Run to the next request that takes a pass and give it, or None if the decoding ends."""
        sent, self.predictions = self.predictions, None
        while True:
            try:
                item = self.decoding.send(sent)
            except StopIteration:
                return None
            if not isinstance(item, Read):
                sent = None
                yield self.number, item
            elif not (sent := server.known(item)):
                return item


def drive(
    decoder: Decoder, groups: Iterable[list[Decoding[Any]]], together: int = 1
) -> Iterator[tuple[int, Any]]:
    """Run the decodings, and give what they yield besides requests, with their running number.

    A group's decodings start in the same pass, and another group joins while fewer than `together`
    requests differ. A pass is announced by `(-1, None)`, so that the caller can stop between two.
    """
    waiting, numbers, server = iter(groups), count(), Server(decoder)
    ready = deque[_Running]()
    while True:
        asking: list[tuple[_Running, Read]] = []
        while ready or _has_room(decoder, asking, together):
            if not ready:
                if not (decodings := next(waiting, None)):
                    break
                ready.extend(_Running(next(numbers), each) for each in decodings)
            running = ready.popleft()
            if request := (yield from running.advance(server)):
                asking.append((running, request))
        if not asking:
            return
        yield -1, None
        replies = server.serve([request for _, request in asking])
        for (running, _), predictions in zip(asking, replies, strict=True):
            running.predictions = predictions
            ready.append(running)


def _has_room(decoder: Decoder, asking: list[tuple[_Running, Read]], together: int) -> bool:
    distinct = {request.key: request for _, request in asking}.values()
    queries = sum(1 if request.undrafted else len(request.queries) for request in distinct)
    return len(distinct) < together and queries < decoder.most_requests
