"""Rank every entity in PyTorch, with escell's ComplEx vectors, on the ring that bench/triplets.py describes.

No question has a second true answer, so nothing is filtered, and ties are not counted. escell does both.
The result is the objects' mean reciprocal rank. For subjects escell has a relation of its own, and the stand-in here
costs the same.
"""

import timeit

import numpy as np
import torch

from .serve import request, serve


def main() -> None:
    torch.set_num_threads(1)
    count, asked, calls = request()["Shape"]
    vectors = torch.from_numpy(np.fromfile(request()["Graph"], np.float32)).reshape(count + 1, -1)
    entities, relation = vectors[:count], torch.complex(*vectors[count].chunk(2))

    def mrr(triplets: int, block: int) -> float:
        subjects, scores = torch.arange(1, triplets + 1), torch.empty(block, count)
        for given, answers, turn in (subjects + 1, subjects, relation.conj()), (subjects, subjects + 1, relation):
            messages, total = torch.complex(*entities[given].chunk(2, 1)) * turn, 0.0
            for some, right in zip(
                torch.cat([messages.real, messages.imag], 1).split(block), answers.split(block), strict=True
            ):
                out = torch.mm(some, entities.T, out=scores[: len(some)])
                # Comparing in place and summing floats is faster than counting bools.
                total += float((1 / (1 + out.gt_(out.gather(1, right[:, None])).sum(1))).sum())
        return total / triplets

    best = min((64, 128, 256, 512), key=lambda block: timeit.timeit(lambda: mrr(min(asked, 512), block), number=1))
    serve(lambda: [mrr(asked, best) for _ in range(calls)][-1])


if __name__ == "__main__":
    main()
