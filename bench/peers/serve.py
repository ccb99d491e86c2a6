"""The loop of a peer that stays alive between rounds. It speaks as bench/worker does."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def request() -> dict[str, Any]:
    return dict(json.loads(sys.argv[-1]))


def serve(work: Callable[[], Any], result: Callable[[Any], Array] = np.asarray) -> None:
    """Time the work once for each line of input, and write its result."""
    for _ in sys.stdin:
        clock, processor = time.perf_counter(), time.process_time()
        done = work()
        clock, processor = time.perf_counter() - clock, time.process_time() - processor
        result(done).tofile(request()["Out"])
        print(clock, processor, flush=True)
