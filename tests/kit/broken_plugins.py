"""Components that each break the contract in one way. A name is `check: flaw`, for the check that must catch it."""

import random
from collections import deque
from dataclasses import replace

from qabandit.api import (
    Answer,
    BackboneOptions,
    Component,
    Dataset,
    Example,
    Feedback,
    Gold,
    Learner,
    LearnerOptions,
    Options,
    Question,
    RetrieverOptions,
    Reward,
    Span,
    Split,
    Tracker,
    hookimpl,
)
from qabandit.backbones.lexical import LexicalBackbone
from qabandit.datasets.demo import Demo
from qabandit.datasets.options import DemoOptions
from qabandit.retrievers.bm25 import Bm25

BROKEN = {"dataset": [], "reward": [], "learner": [], "backbone": [], "retriever": [], "tracker": []}
OPTIONS = {"learner": LearnerOptions, "backbone": BackboneOptions, "retriever": RetrieverOptions}


def fails(kind, check, saying):
    def register(implementation):
        name = f"{check}: {implementation.__name__}"
        BROKEN[kind].append(Component(name, saying, OPTIONS.get(kind, Options), implementation))
        return implementation

    return register


def demo(part):
    return Demo(DemoOptions(train=20, dev=20)).load(part).examples


def one(part, gold):
    return Split([Example(Question("1", f"When, in {part}?", "It sails at noon."), gold)])


@fails("dataset", "loads", "does not define load")
class Unfinished(Dataset): ...


@fails("dataset", "loads", "subclass of Dataset")
class Stranger: ...


@fails("dataset", "separate parts", "20 of the 20 dev questions")
class Leaky(Dataset):
    def load(self, part):
        return Split(demo("train"))


@fails("dataset", "separate parts", "test part is empty")
class Untested(Dataset):
    def load(self, part):
        return Split([] if part == "test" else demo(part))


@fails("dataset", "unique ids", "appears 2 times")
class Doubled(Dataset):
    def load(self, part):
        return Split(demo(part) * 2)


@fails("dataset", "offsets", "which reads 'noo'")
class InclusiveEnd(Dataset):
    def load(self, part):
        return one(part, Gold(("noon",), (Span(12, 15),)))


@fails("dataset", "offsets", "passage of 17 characters")
class BeyondTheEnd(Dataset):
    def load(self, part):
        return one(part, Gold(("noon",), (Span(12, 30),)))


@fails("dataset", "offsets", "one string")
class BareText(Dataset):
    def load(self, part):
        return one(part, Gold("noon"))


@fails("dataset", "same seed, same result", "Loading twice")
class Shuffled(Dataset):
    def load(self, part):
        return Split(random.sample(demo(part), 20))


@fails("dataset", "same seed, same result", "A new process")
class Hashed(Dataset):
    def load(self, part):
        return Split(sorted(demo(part), key=lambda example: hash(example.question.id)))


@fails("reward", "ratings in range", "from 0 to 1")
class Signed(Reward):
    def rate(self, answer, example, rng):
        return Feedback(0, 1 if answer.text in example.gold.texts else -0.1)


@fails("reward", "ratings in range", "from 0 to 1")
class NotANumber(Reward):
    def rate(self, answer, example, rng):
        return Feedback(0, float("nan"))


@fails("reward", "ratings in range", "must return a Feedback")
class BareNumber(Reward):
    def rate(self, answer, example, rng):
        return 1.0


@fails("reward", "ratings in range", "IndexError: tuple index out of range (")
class AssumesAnAnswer(Reward):
    def rate(self, answer, example, rng):
        return Feedback(0, float(answer.text == example.gold.texts[0]))


@fails("reward", "same seed, same result", "Draw only from the `rng`")
class OwnDice(Reward):
    def rate(self, answer, example, rng):
        return Feedback(0, random.random())


@fails("reward", "state survives a resume", "A resume changes")
class Forgetful(Reward):
    asked = 0

    def rate(self, answer, example, rng):
        self.asked += 1
        return Feedback(0, None if self.asked > 100 else 1)


@fails("reward", "state survives a resume", "A checkpoint holds only")
class Unsavable(Forgetful):
    def state_dict(self):
        return {"latest": deque([self.asked])}


class Sound(Learner):
    def loss(self, batch):
        return -(batch.rating - 0.1) * batch.log_prob


@fails("learner", "possible choices", "no span of that passage")
class ChoosesPadding(Sound):
    def choose(self, spans, rngs):
        return [(spans.log_probs.shape[1] - 1, 1.0)] * len(spans)


@fails("learner", "possible choices", "as the probability")
class LogPropensity(Sound):
    def choose(self, spans, rngs):
        return [(action, 0.0) for action in spans.best()]


@fails("learner", "a short run", "one value for each interaction")
class Averages(Sound):
    def loss(self, batch):
        return super().loss(batch).mean()


@fails("learner", "a short run", "never took a step")
class Idle(Sound):
    learns_live = False


@fails("learner", "a short run", "The metric 'spread' is nan")
class BadMetric(Sound):
    def metrics(self):
        return {"spread": float("nan")}


@fails("learner", "finite gradient", "not finite")
class LeavesLogs(Learner):
    def loss(self, batch):
        return -batch.rating * batch.log_prob - (1 - batch.rating) * (1 - batch.log_prob.exp()).log()


@fails("learner", "finite gradient", "gradient is zero")
class Flat(Learner):
    def loss(self, batch):
        return 0 * batch.log_prob


@fails("learner", "independent of its chunk", "depends on the others")
class BatchBaseline(Learner):
    def loss(self, batch):
        return -(batch.rating - batch.rating.mean()) * batch.log_prob


@fails("learner", "independent of its chunk", "depends on the others")
class OnlyInTheGradient(Sound):
    def loss(self, batch):
        return super().loss(batch) + (batch.log_prob - batch.log_prob.detach()).mean() * batch.rating


@fails("learner", "same seed, same result", "Two runs")
class OwnExploration(Sound):
    def choose(self, spans, rngs):
        return spans.sample([random] * len(spans))


@fails("learner", "state survives a resume", "A resume changes")
class LosesItsBaseline(Learner):
    baseline = 0.0

    def observe(self, fresh):
        self.baseline += 0.05

    def loss(self, batch):
        return -(batch.rating - self.baseline) * batch.log_prob


@fails("backbone", "offsets", "no overlap")
class Overlapping(LexicalBackbone):
    def encode(self, questions):
        return [replace(item, ends=[end + 2 for end in item.ends]) for item in super().encode(questions)]


@fails("backbone", "abstain and answer length", "no answer")
class NeverAbstains(LexicalBackbone):
    def score(self, chunk):
        return replace(super().score(chunk), abstain=False)


@fails("backbone", "abstain and answer length", "longer answers")
class FixedLength(LexicalBackbone):
    def score(self, chunk):
        self.max_answer_tokens = 30
        return super().score(chunk)


class Rescored(LexicalBackbone):
    def score(self, chunk):
        spans = super().score(chunk)
        return replace(spans, log_probs=self.rescore(spans.log_probs).log_softmax(1))


@fails("backbone", "finite gradient", "NaN or infinite")
class RootOfZero(Rescored):
    def rescore(self, scores):
        return scores + (scores - scores.detach()).abs().sqrt()


@fails("backbone", "finite gradient", "no gradient")
class Detached(Rescored):
    def rescore(self, scores):
        return scores.detach()


@fails("backbone", "independent of its chunk", "depend on the others")
class ScaledByChunk(Rescored):
    def rescore(self, scores):
        return scores * len(scores)


@fails("backbone", "same seed, same result", "Two models")
class OwnInitialisation(LexicalBackbone):
    def __init__(self, options):
        super().__init__(options)
        self.module.lengths.data = self.module.lengths.new_tensor([random.random() for _ in self.module.lengths])


@fails("backbone", "same seed, same result", "A new process")
class HashedWords(LexicalBackbone):
    def __init__(self, options):
        super().__init__(options)
        self.module.lengths.data = self.module.lengths.new_tensor([hash(f"length {n}") % 7 for n in range(12)])


@fails("backbone", "state survives a resume", "outside `self.module`")
class PartialState(LexicalBackbone):
    def __init__(self, options):
        super().__init__(options)
        self.module.register_state_dict_post_hook(lambda _, state, *__: state.update(words=0 * state["words"]))


@fails("backbone", "state survives a resume", "shares its weights")
class SharedWithCopies(LexicalBackbone):
    def __init__(self, options):
        super().__init__(options)
        self.score = lambda chunk: LexicalBackbone.score(self, chunk)


@fails("backbone", "saves and opens", "scores differently")
class StartsAfresh(LexicalBackbone):
    def __init__(self, options):
        super().__init__(options.model_copy(update={"model": None}))


@fails("reward", "corrections in the passage", "does not stand in the passage")
class TypesTheAnswer(Reward):
    def rate(self, answer, example, rng):
        return Feedback(0, 0, Answer("".join(example.gold.texts[:1])))


@fails("reward", "ratings in range", "ratings run from 0 to 1")
class CountsTheAnswers(Reward):
    def rate(self, answer, example, rng):
        return Feedback(1, 1)

    def respond(self, shown, example, rng):
        return Feedback(1, len(shown))


@fails("retriever", "valid positions", "among 1 passages")
class FillsUp(Bm25):
    def search(self, question, count):
        return list(range(count))


@fails("retriever", "finds a passage", "own text")
class WorstFirst(Bm25):
    def search(self, question, count):
        return super().search(question, count)[::-1]


@fails("retriever", "same seed, same result", "A new process")
class HashedQuestion(Bm25):
    def search(self, question, count):
        return [hash(question) % 5]


@fails("retriever", "saves and opens", "restored index")
class RestoresOtherwise(Bm25):
    def restore(self, folder, passages):
        self.index(passages[::-1])


@fails("tracker", "follows a resumed run", "FileExistsError")
class CannotResume(Tracker):
    def start(self, folder, recipe, step):
        (folder / "events").mkdir()

    def record(self, step, values): ...


@hookimpl
def qabandit_datasets():
    return BROKEN["dataset"]


@hookimpl
def qabandit_rewards():
    return BROKEN["reward"]


@hookimpl
def qabandit_learners():
    return BROKEN["learner"]


@hookimpl
def qabandit_backbones():
    return BROKEN["backbone"]


@hookimpl
def qabandit_retrievers():
    return BROKEN["retriever"]


@hookimpl
def qabandit_trackers():
    return BROKEN["tracker"]
