"""The colours and counts of a result's classes and words."""

import numpy as np
from numpy.typing import NDArray

from .overlay import colours
from .session import Result


class Legend:
    """A class keeps its hue through every training, and its words are shades of it."""

    def __init__(self, classes: list[str], result: Result | None) -> None:
        lexicon = [] if result is None else result.model.lexicon
        self._symbols = np.zeros(0, np.int64) if result is None else result.named["symbol"].to_numpy()
        counts = np.bincount(self._symbols + 1, minlength=len(lexicon) + 1)[1:]
        hues = {name: i for i, name in enumerate(dict.fromkeys([*classes, *(entry.phenotype for entry in lexicon)]))}
        self.class_colours = colours(range(len(hues)))
        self.class_counts = dict.fromkeys(hues, 0)
        words: dict[str, list[int]] = {}  # each word's symbols
        for entry in sorted(lexicon, key=lambda entry: hues[entry.phenotype]):
            self.class_counts[entry.phenotype] += int(counts[entry.symbol])
            if counts[entry.symbol]:
                words.setdefault(entry.word, []).append(entry.symbol)
        self.word_colours = colours([hues[lexicon[symbols[0]].phenotype] for symbols in words.values()])
        glosses = [] if result is None else result.model.glosses
        self.word_rows = [(word, glosses[each[0]], f"{counts[each].sum():,}") for word, each in words.items()]

        # The last row is for the symbol -1.
        self._by_class, self._by_word = np.zeros((2, len(lexicon) + 1, 4), np.uint8)
        self._by_class[:-1] = self.class_colours[[hues[entry.phenotype] for entry in lexicon]]
        for symbols, colour in zip(words.values(), self.word_colours, strict=True):
            self._by_word[symbols] = colour

    def cell_colours(self, by_word: bool) -> NDArray[np.uint8]:
        return (self._by_word if by_word else self._by_class)[self._symbols]
