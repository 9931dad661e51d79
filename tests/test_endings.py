"""Where a reply is ended, and how a batch is kept busy."""

import pytest

from arithtui.answering.loop import Answering
from arithtui.answering.looping import is_looping
from arithtui.answering.posing import pose
from arithtui.answering.setup import Setup
from arithtui.base.options import Options
from arithtui.model.decoder import Decoder, Query
from arithtui.model.serving import Read
from arithtui.model.tape import drive
from tests.scripted import scripted

WORDS = "Ann has 348 pens and buys 275. How many has she?"


def test_a_reply_ends_before_a_question_of_its_own(monkeypatch):
    own = "<<348+275=623>>\nAnswer: 623"
    explorer = scripted(monkeypatch, own + "\nQ: And 1 + 1?\nAnswer: 2", family="gpt2")
    answer = explorer.ask(WORDS)
    assert (answer.opening + answer.text, answer.answer, answer.cut_off) == (own, "623", False)
    assert explorer.complete("<<348+275=").text.endswith("Answer: 2")


def test_a_loop_is_ended_unless_the_user_set_a_limit(monkeypatch):
    explorer = scripted(monkeypatch, "She has some pens, and then she buys some more. " * 30)
    answer = explorer.ask(WORDS, style="free")
    assert answer.cut_off and answer.text.count("She") == 3
    assert len(explorer.ask(WORDS, style="free", max_tokens=200).tokens) == 200


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("", False),
        ("aaaa", False),
        ("".join(f"<<{n}+100={n + 100}>>\n" for n in range(0, 1600, 100)), True),
        ("".join(f"Month {n}: {n} * 30 = {n * 30} dollars\n" for n in range(12)), False),
        ("The sum\n" + "-" * 200, False),
        ("1 / 3 = 0." + "3" * 200, True),
    ],
)
def test_what_counts_as_a_loop(text, loops):
    assert is_looping(text) == loops


def test_a_batch_is_refilled_and_drafts_only_while_it_has_room(monkeypatch):
    explorer = scripted(monkeypatch, "<<348+275=623>>\nAnswer: 623")
    read, passes = Decoder.read, []

    def counted(decoder, queries):
        passes.append([query.last for query in queries])
        return read(decoder, queries)

    monkeypatch.setattr(Decoder, "read", counted)
    batch = Decoder(explorer.model).sequences
    questions = [WORDS] + [f"{n} + 1" for n in range(5 * batch)]
    answers = list(explorer.ask_many(questions, layers=False))
    assert [answer.question for answer in answers] == questions
    assert passes[:5] == [[1] * batch] * 5
    assert max(passes[-1] + passes[-2] + passes[-3]) > 1


def test_states_are_held_only_from_where_a_result_may_stand(monkeypatch):
    story = "<<348+275=623>>\nNo result stands in these words. So x = a few more"
    explorer = scripted(monkeypatch, story)
    setup = Setup.of(explorer.model, None, Options())
    answering = Answering(setup, pose(setup, WORDS))
    list(drive(Decoder(explorer.model), [[answering.run()]]))
    reply = answering.reply
    equals = reply.tokens_before(story.rindex("="))
    assert reply.predicted(equals).token == reply.tokens[equals]
    with pytest.raises(KeyError):
        reply.predicted(equals - 1)


def test_methods_that_write_the_same_text_share_its_tokens(monkeypatch):
    story = "<<348+275=623>>\n" + "Each of the words in this line is written only once."
    explorer = scripted(monkeypatch, story)
    read, lengths = Decoder.read, []

    def counted(decoder, queries):
        lengths.extend(len(query.tokens) for query in queries)
        return read(decoder, queries)

    def behind(answering):
        yield Read([Query([1, 2])])
        return (yield from answering.run())

    monkeypatch.setattr(Decoder, "read", counted)
    monkeypatch.setattr("arithtui.model.tape._DRAFT", 0)
    setup = Setup.of(explorer.model, None, Options())
    first, second, third = (Answering(setup, pose(setup, WORDS)) for _ in range(3))
    first.is_followed = second.is_followed = True
    list(drive(Decoder(explorer.model), [[first.run(), second.run(), behind(third)]]))
    assert first.reply.whole == second.reply.whole == third.reply.whole == story
    assert len(lengths) == len(set(lengths)) == len(first.reply.tokens) + 1
