"""The shared renderables name terminal colours. In the app, those are the theme's."""

from functools import cache

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

_RED, _GREEN, _YELLOW, _CYAN = 1, 2, 3, 6


def terminal_theme(theme: Theme, usual: TerminalTheme) -> TerminalTheme:
    if theme.ansi:
        return usual
    return _recoloured(usual, theme.dark, theme.error, theme.success, theme.warning, theme.primary)


@cache
def _recoloured(usual: TerminalTheme, dark: bool, *chosen: str | None) -> TerminalTheme:
    colours = [tuple(usual.ansi_colors[number]) for number in range(16)]
    text = Color(255, 255, 255) if dark else Color(0, 0, 0)
    for number, colour in zip((_RED, _GREEN, _YELLOW, _CYAN), chosen, strict=True):
        if colour:
            colours[number] = Color.parse(colour).blend(text, 0.3).rgb
    return TerminalTheme(usual.background_color, usual.foreground_color, colours[:8], colours[8:])  # type: ignore[arg-type]
