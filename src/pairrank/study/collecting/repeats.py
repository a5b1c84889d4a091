"""When a function may be asked about the same pair again."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Set

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# Independent answers on a close pair differ almost half of the time. Early repeats end once, after a few trials, fewer
# than one in four has differed.
_TRIALS, _SAME_PER_CHANGE = 5, 3


class Repeats:
    """The pairs that one function was asked, and whether its answers vary enough to be worth asking for again."""

    def __init__(self) -> None:
        self.used: defaultdict[int, set[int]] = defaultdict(set)
        """Each item's opponents in this round. A round ends when it has used every pair."""
        self._times: Counter[tuple[int, int]] = Counter()
        self._answers: dict[tuple[int, int], str] = {}
        self._credit = _TRIALS
        self._has_cycle, self._next_search = False, 0

    def asked(self, left: int, right: int) -> None:
        self._times[min(left, right), max(left, right)] += 1
        self._use(left, right)

    def answered(self, left: int, right: int, winner: str) -> None:
        # Only the same sides show chance: with the sides swapped, a fixed bias for one of them changes the answer too.
        if (earlier := self._answers.get((left, right))) is not None:
            self._credit += -1 if winner == earlier else _SAME_PER_CHANGE
        self._answers[left, right] = winner

    def start_round(self, items: Set[int]) -> None:
        """Free the pairs of these items that were asked least often."""
        times = {pair: times for pair, times in self._times.items() if pair[0] in items and pair[1] in items}
        least = min(times.values(), default=0) if len(times) == math.comb(len(items), 2) else 0
        self.used.clear()
        for pair in (pair for pair in times if times[pair] > least):
            self._use(*pair)

    def are_informative(self) -> bool:
        """Whether the answers contradict each other, and the repeats so far have often changed one."""
        if not self._has_cycle and len(self._answers) > self._next_search:
            self._has_cycle, self._next_search = _has_cycle(self._answers), len(self._answers) * 11 // 10
        return self._has_cycle and self._credit > 0

    def _use(self, one: int, other: int) -> None:
        self.used[one].add(other)
        self.used[other].add(one)


def _has_cycle(answers: Mapping[tuple[int, int], str]) -> bool:
    wins = [pair if winner == "left" else pair[::-1] for pair, winner in answers.items() if winner != "tie"]
    size = max(map(max, answers)) + 1
    graph = coo_array((np.ones(len(wins)), tuple(np.array(wins, np.intp).reshape(-1, 2).T)), shape=(size, size))
    return bool(connected_components(graph.tocsr(), connection="strong")[0] < size)
