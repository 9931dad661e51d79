"""Text from users, models and files, made safe to put on a terminal."""

_PICTURES = {code: 0x2400 + code for code in range(0x20) if code != 0x0A}
_SAFE = (
    _PICTURES | {0x09: 0x20} | dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000)], 0xFFFD)
)


def printable(text: str) -> str:
    """The same length, with a visible stand-in for each control character but the newline."""
    return text.translate(_SAFE)
