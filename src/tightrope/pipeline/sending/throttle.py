"""How many requests may be open at once."""

from math import inf

START, CEILING = 24, 256
_CLEAN_ROUNDS = 4  # This many windows without a 429, and it climbs fast again.
_QUEUEING = 4  # Answers this many times slower than the best seen mean that the server is queueing.


class Throttle:
    """Doubles with each round of answers, gives up a place for each throttled request, then creeps up.

    Stepping down by one, not by half, settles just above an endpoint's real capacity, and does not
    collapse when 429s come at random.
    """

    def __init__(self, concurrency: int | None) -> None:
        self._cap = concurrency or CEILING
        self._limit = float(concurrency or START)
        self._answers_since_push_back = inf
        self._best_pace = inf

    @property
    def limit(self) -> int:
        return int(self._limit)

    def answered(self, seconds: float, tokens: int) -> None:
        self._answers_since_push_back += 1
        # The constants keep short and instant answers from setting the best pace.
        pace = (seconds + 0.2) / (tokens + 50)
        self._best_pace = min(self._best_pace, pace)
        if pace < _QUEUEING * self._best_pace:
            clear = self._answers_since_push_back > _CLEAN_ROUNDS * self._limit
            self._limit = min(self._cap, self._limit + (1 if clear else 1.5 / self._limit))

    def pushed_back(self) -> None:
        self._answers_since_push_back = 0
        self._limit = max(1, self._limit - 1)
