"""The rows of a problem file in each of its formats, before their meaning is read."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

_QUESTION_NAMES = ("question", "problem", "expression", "prompt", "input")
_ANSWER_NAMES = ("answer", "result", "solution", "target", "expected")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # how far down the header may stand
_BARE_SUM = re.compile(r"[0-9]+ ?[-+] ?[0-9]+(?:[,;\t|]|$)")


@dataclass(frozen=True)
class Row:
    line: int
    question: str = ""
    answer: str = ""
    fault: str | None = None  # why the row could not be taken apart


def rows(text: str, suffix: str) -> Iterator[Row]:
    """The rows that are not blank. Content decides the format where the file's suffix does not."""
    lines = io.StringIO(text, newline=None).readlines()
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if suffix in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return (_json_row(number, line) for number, line in filled)
    if header := _find_header(filled[:_TITLE_LINES]):
        return _table_rows(lines, *header)
    if suffix in (".csv", ".tsv"):
        return _headless_rows(filled)
    return (Row(number, line) for number, line in filled)


def _json_row(number: int, line: str) -> Row:
    try:
        record = json.loads(line, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        return Row(number, fault='It is not a JSON object. Write one {"question": …} a line.')
    names, values = [_name(key) for key in record], list(record.values())
    question, answer = (
        None if index is None else values[index]
        for index in (_index(names, _QUESTION_NAMES), _index(names, _ANSWER_NAMES))
    )
    if not isinstance(question, str):
        return Row(number, fault='It has no "question" text. Add one.')
    if not isinstance(answer, str | None):
        return Row(number, fault='Its "answer" is neither text nor a number. Give one number.')
    return Row(number, question, answer or "")


def _find_header(lines: list[tuple[int, str]]) -> tuple[int, str] | None:
    """The header's line number and delimiter. A lone "Questions" above it is a title."""
    lone_cell = None
    for number, line in lines:
        for delimiter in _DELIMITERS:
            names = _names(line, delimiter)
            if _index(names, _QUESTION_NAMES) is None:
                continue
            if sum(map(bool, names)) > 1:
                return number, delimiter
            lone_cell = lone_cell or (number, delimiter)
    return lone_cell


def _table_rows(lines: list[str], header_line: int, delimiter: str) -> Iterator[Row]:
    for number, title in enumerate(lines[: header_line - 1], 1):
        if _BARE_SUM.match(title):
            yield Row(number, fault="It stands above the header. Move it below.")
    names = _names(lines[header_line - 1], delimiter)
    columns = _index(names, _QUESTION_NAMES), _index(names, _ANSWER_NAMES)
    reader = csv.reader(
        lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while True:
        number = header_line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            yield Row(number, fault=f"It is not valid CSV ({error}). Check its quotation marks.")
            continue
        if any(cells[len(names) :]):
            fault = f"It has more cells than the header. Quote any cell that holds {delimiter!r}."
            yield Row(number, fault=fault)
        elif any(cells):
            cells += [""] * len(names)
            question, answer = ("" if column is None else cells[column] for column in columns)
            yield Row(number, question, answer)


def _headless_rows(lines: list[tuple[int, str]]) -> Iterator[Row]:
    """A table without a header can be read only if it has a single column."""
    for number, line in lines:
        cells = _cells(line, ",")
        if len(cells) == 1 and not re.search(r"[;\t|]", line):
            yield Row(number, cells[0])
        else:
            yield Row(number, fault='No column is headed "question". Add a header row.')
            return


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])


def _names(line: str, delimiter: str) -> list[str]:
    return [_name(cell) for cell in _cells(line, delimiter)]


def _name(heading: str) -> str:
    return heading.strip().strip('"#:* ').lower().removesuffix("s")


def _index(names: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)
