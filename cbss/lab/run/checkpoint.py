"""Saves a sweep's progress, so that it can resume to the same bits."""

import os
import time

from ..._support import checks, storage
from ..job.design import Design
from ..job.encoding import fingerprint
from ..job.revisions import adds_up
from ..report.totals import BATCH, Collector, Tally, from_version_1
from .kernel import Pause
from .tasks import TaskShape

MAX_BYTES = 2**31
INTERVAL = 1.0  # seconds, or more if writing would take over a twentieth of the time


class Checkpoint:
    def __init__(self, path: storage.PathLike, design: Design) -> None:
        self.path, self.study, self.fingerprint = path, design.studies[0], fingerprint(design)
        self._studies, self._due = design.studies, 0.0
        self.pauses: dict[int, Pause] = {}  # by the numbers of their tasks

    def resume(self) -> tuple[TaskShape, Collector] | None:
        if not os.path.exists(self.path):
            return None
        if os.path.getsize(self.path) > MAX_BYTES:
            raise ValueError(f"{self.path} is over {MAX_BYTES >> 30} GiB, so not a checkpoint")
        with storage.reading(self.path, "checkpoint") as (header, arrays):
            same_settings = header["fingerprint"] == self.fingerprint
            if same_settings and all(adds_up(study, header["version"]) for study in self._studies):
                shape = TaskShape(*(checks.whole_number(v, "its tasks") for v in header["shape"]))
                collector = Collector(shape.per_cell(self.study))
                collector.count = checks.whole_number(header["count"], "its count", 0)
                tallies = [
                    Tally(*(arrays[f"{field}_{k}"] for field in Tally._fields))
                    for k in range(sum(name.startswith("totals_") for name in arrays))
                ]
                tallies = [t._replace(totals=from_version_1(t.totals, self.study)) for t in tallies]
                for k in header.get("paused", ()):
                    self.pauses[int(k)] = Pause(*(arrays[f"paused_{k}_{f}"] for f in Pause._fields))
                cut = len(tallies) - (collector.count % collector.per_cell).bit_count()
                if cut != (collector.count >= collector.per_cell) or shape.trials % BATCH:
                    raise ValueError("its sums do not fit its count")
                collector.finished, collector.subtrees = tallies[:cut], tallies[cut:]
                return shape, collector
        if same_settings:
            raise ValueError(
                f"{self.path} holds trials of an earlier version of these recursions or scores, "
                "which must not be mixed with new ones; finish it with the cbss that began it, or "
                "use another path to start afresh"
            )
        raise ValueError(
            f"{self.path} is the checkpoint of a sweep with other settings; "
            "use those, or another path"
        )

    def save(self, shape: TaskShape, collector: Collector, now: bool = False) -> None:
        start = time.monotonic()
        if not now and start < self._due:
            return
        tallies = ([collector.total()] if collector.finished else []) + collector.subtrees
        arrays = {
            f"{field}_{k}": a
            for k, tally in enumerate(tallies)
            for field, a in tally._asdict().items()
        }
        for k, pause in self.pauses.items():
            arrays |= {f"paused_{k}_{field}": a for field, a in pause._asdict().items()}
        header = {"fingerprint": self.fingerprint, "shape": shape, "count": collector.count}
        header["paused"] = list(self.pauses)
        storage.write(self.path, "checkpoint", header, arrays)
        self._due = time.monotonic() + max(INTERVAL, 20 * (time.monotonic() - start))
