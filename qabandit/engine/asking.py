"""Which questions to ask users about, when only a share of them may be."""

from collections import deque
from typing import Any

from qabandit.core.components import Stateful

# The latest questions that a new one is ranked among. Few, since the model changes as it learns.
REMEMBERED = 200
# Being behind or ahead of the share is made up for over about this many questions.
CATCHING_UP = 40


class Asking(Stateful):
    """Asks where feedback is worth more than on most recent questions, and keeps within the budget."""

    def __init__(self, share: float, questions: int) -> None:
        self.share, self.budget = share, round(share * questions)
        self.recent: deque[float] = deque(maxlen=REMEMBERED)
        self.met = self.asked = 0

    def decide(self, worth: float) -> bool:
        self.recent.append(worth)
        self.met += 1
        above = sum((other > worth) + (other == worth) / 2 for other in self.recent) / len(self.recent)
        behind = self.share * self.met - self.asked
        asks = self.asked < self.budget and above < self.share + behind / CATCHING_UP
        self.asked += asks
        return asks

    def state_dict(self) -> dict[str, Any]:
        return {"recent": list(self.recent), "tallies": (self.met, self.asked)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.recent = deque(state["recent"], maxlen=REMEMBERED)
        self.met, self.asked = state["tallies"]
