"""The shared renderables name terminal colours. In the app, those are the theme's."""

from rich.terminal_theme import DEFAULT_TERMINAL_THEME, MONOKAI, TerminalTheme
from textual.color import Color
from textual.theme import Theme

_RED, _GREEN, _YELLOW, _CYAN = 1, 2, 3, 6


def terminal_theme(theme: Theme) -> TerminalTheme:
    usual = MONOKAI if theme.dark else DEFAULT_TERMINAL_THEME
    colours: list[tuple[int, int, int]] = [usual.ansi_colors[number] for number in range(16)]
    chosen = {
        _RED: theme.error,
        _GREEN: theme.success,
        _YELLOW: theme.warning,
        _CYAN: theme.primary,
    }
    for number, colour in chosen.items():
        if colour and not theme.ansi:  # nearer to the text's colour, to be legible as text
            colours[number] = Color.parse(colour).blend(Color(*usual.foreground_color), 0.3).rgb
    return TerminalTheme(usual.background_color, usual.foreground_color, colours[:8], colours[8:])
