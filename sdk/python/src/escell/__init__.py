"""Give every cell of a tissue a symbol from a small language that two networks invent.

>>> model = escell.train(adata, label="phenotype", out="run")
>>> escell.load("run").annotate(other_adata)

`Encoder` is the same as a scikit-learn estimator.
"""

from typing import TYPE_CHECKING

from ._compare import Study, compare
from ._image import Image
from ._library import Error
from ._measure import measure
from ._model import Model, Word, load
from ._progress import Progress
from ._train import train

if TYPE_CHECKING:
    from ._encoder import Encoder

__all__ = ["Encoder", "Error", "Image", "Model", "Progress", "Study", "Word", "compare", "load", "measure", "train"]


def __getattr__(name: str) -> type:
    if name != "Encoder":
        raise AttributeError(f"module 'escell' has no attribute {name!r}")
    from ._encoder import Encoder  # scikit-learn takes a second to import, so only its users wait.

    return Encoder
