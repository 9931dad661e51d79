"""Time and peak memory of each command, at a usual size and at ten times it."""

import os
import subprocess
import sys
import tempfile
import time

from timing import arguments


def run(*words: object) -> tuple[float, float]:
    """Seconds, and the peak resident memory in GB (as Linux counts it)."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "arithtui", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=150, help="problems to collect and train on")
    parser.add_argument("--keep", help="a folder for the stores; by default they are deleted")
    args = parser.parse_args()
    model = ["--model", args.model, *(["--device", args.device] if args.device else [])]
    start, memory = run("ask", "348 + 275", *model)
    print(f"ask: {start:.1f} s, {memory:.2f} GB. That time is taken off those below.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder, task = args.keep or scratch, ["--task", "add:2x3"]
        commands = {
            "collect": lambda n: [*task, "--count", n, "--out", f"{folder}/store-{n}"],
            "train": lambda n: ["--activations", f"{folder}/store-{n}", "--out", f"{scratch}/{n}"],
            "eval": lambda n: [*task, "--count", n // 10, "--correct", "fused"],
        }
        for name, words in commands.items():
            (small, low), (large, high) = (
                run(name, *words(n), *model) for n in (args.count, 10 * args.count)
            )
            small, large = small - start, large - start
            print(
                f"{name}: {small:.1f} s, then {large:.1f} s ({large / small:.1f}×); "
                f"{low:.2f} GB, then {high:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
