"""`/metrics`, for Prometheus. No label holds anything that a user typed."""

from collections import Counter as Tally

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from qabandit.serve.improving.improver import Improver


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.answers = Counter("qabandit_answers", "Answers given.", ["model"], registry=registry)
        self.seconds = Histogram("qabandit_answer_seconds", "The time to answer, with the wait.", registry=registry)
        self.ratings = Histogram(
            "qabandit_rating", "Ratings received, changes included.", ["model"], buckets=(0, 0.5, 1), registry=registry
        )
        self.replies = Counter("qabandit_replies", "Replies by HTTP status.", ["status"], registry=registry)
        self._serving = Gauge("qabandit_serving", "1 for the model that is serving.", ["model"], registry=registry)
        self._stages = Gauge("qabandit_models", "The models of --improve in each stage.", ["stage"], registry=registry)
        self._held_up = Gauge("qabandit_improving_held_up", "1 while improving meets an error.", registry=registry)

    def text(self, serving: str, improver: Improver | None) -> bytes:
        self._serving.clear()
        self._serving.labels(serving).set(1)
        if improver:
            stages = Tally(version.stage for version in improver.store.read().versions)
            for stage in ("training", "on trial", "promoted", "dropped"):
                self._stages.labels(stage).set(stages[stage])
            self._held_up.set(improver.trouble is not None)
        return generate_latest(self._registry)
