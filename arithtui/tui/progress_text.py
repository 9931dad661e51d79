"""Progress, times and sizes in words."""

from rich.text import Text

from arithtui.display import printable
from arithtui.progress import Progress


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def disk_size(count: float) -> str:
    return f"{count / 1e6:.0f} MB" if count < 1e9 else f"{count / 1e9:.1f} GB"


def bar(share: float, width: int, style: str = "cyan") -> Text:
    full = round(min(max(share, 0), 1) * width)
    return Text.assemble(("▆" * full, style), ("▁" * (width - full), "dim"))


def progress_line(progress: Progress) -> Text:
    stage = printable(progress.stage)
    if not progress.total:
        return Text(f"{stage}…")
    share = progress.done / progress.total
    parts = [stage, f"{progress.done:,.0f}/{progress.total:,.0f} {progress.unit}".strip()]
    if progress.rate and progress.seconds_left is not None:
        rate = f"{progress.rate:.2g}" if progress.rate < 10 else f"{progress.rate:,.0f}"
        parts += [f"{rate}/s", f"{duration(progress.seconds_left)} left"]
    return Text.assemble(bar(share, 10), f" {share:.0%} ", " · ".join(parts))
