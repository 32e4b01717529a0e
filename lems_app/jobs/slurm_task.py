"""One task of a study, on a cluster's node. It reports through files in its folder."""

import json
import math
import sys
import time
from dataclasses import asdict
from pathlib import Path

from fitting import Monitor, Progress
from lems_app.experiments.study.tasks import Task
from lems_app.failures import explain_any
from lems_app.store import Store
from lems_app.store.files import write_json

TASK, PROGRESS, FAILURE = "task.json", "progress.jsonl", "failure.json"
_REPORT_SECONDS = 5.0


def main(folder: Path, store: Store) -> None:
    reported = -math.inf

    def report(progress: Progress) -> None:
        nonlocal reported
        if progress.epoch is not None or time.monotonic() - reported >= _REPORT_SECONDS:
            reported = time.monotonic()
            with (folder / PROGRESS).open("a", encoding="utf-8") as lines:
                lines.write(json.dumps(asdict(progress), default=float) + "\n")

    try:
        with store.in_use():
            Task.from_json(json.loads((folder / TASK).read_bytes())).build(store, Monitor(report=report))
    except Exception as error:
        write_json(folder / FAILURE, explain_any(error))
        raise


if __name__ == "__main__":
    main(Path(sys.argv[3]), Store(sys.argv[1], sys.argv[2]))
