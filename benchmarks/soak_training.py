"""Kills a training run at random moments. No finished shard may be lost or changed."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from safetensors.numpy import load_file
from timing import arguments


def shards(home: Path) -> dict[str, dict[str, bytes]]:
    """Their arrays, since safetensors writes a header's entries in any order."""
    return {
        path.name: {name: array.tobytes() for name, array in load_file(path).items()}
        for path in home.glob("stores/*/shard-*.safetensors")
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    # Many small parts make many short shards, so that the kills fall all over the run.
    tasks = [
        f"{sign}:2x{digits}"
        for sign in ("add", "sub")
        for digits in ("2", "1-2", "1-3", "2-3", "3")
    ]
    command = [sys.executable, "-m", "arithtui", "train", "--model", args.model, "--count", "50"]
    command += [word for task in tasks for word in ("--task", task)] + ["--layers", "1,2"]
    command += ["--device", args.device] if args.device else []

    def start(home: Path) -> subprocess.Popen:
        """Returns once the run has said what it expects, which is when its work begins."""
        process = subprocess.Popen(
            [*command, "--out", home / "set", "--overwrite"],
            env=os.environ | {"ARITHTUI_HOME": str(home)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        next(line for line in process.stderr if b"resumes" in line)
        return process

    def finish(process: subprocess.Popen) -> None:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors.decode()

    with tempfile.TemporaryDirectory() as folder:
        unbroken, broken = Path(folder, "unbroken"), Path(folder, "broken")
        process, began = start(unbroken), time.monotonic()
        finish(process)
        whole, expected = time.monotonic() - began, shards(unbroken)
        chance, kept = random.Random(0), {}
        for kill in range(1, args.kills + 1):
            process = start(broken)
            time.sleep(chance.uniform(0, 4 * whole / args.kills))
            process.kill()
            process.communicate()
            now = shards(broken)
            assert kept.items() <= now.items(), f"kill {kill} lost or changed a shard"
            kept = now
            print(f"kill {kill}: {len(kept)} of {len(expected)} shards", flush=True)
        finish(start(broken))
        assert shards(broken) == expected, "the resumed store differs from the unbroken one"
        print(f"{args.kills} kills lost no shard, and the store equals an unbroken run's.")


if __name__ == "__main__":
    main()
