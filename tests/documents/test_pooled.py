import json
from dataclasses import replace

import qabandit
from qabandit.core.gold import Example, Gold
from qabandit.core.records import PASSAGE_BREAK, Question, occurrences
from qabandit.registry.blocks import resolve
from qabandit.retrievers.pooled import Pool

FERRY, BARGE, BELL = "The red ferry sails at noon.", "The barge sails at dawn.", "A bell rings twice."


def example(text, context, answer):
    return Example(Question(text, text, context), Gold((answer,), tuple(occurrences(answer, context))))


EXAMPLES = [
    example("When does the red ferry sail?", FERRY, "noon"),
    example("When does the boat after the red ferry sail?", BARGE, "dawn"),
    example("How often, before the barge sails?", BELL, "twice"),
    example("Why?", BELL, "twice"),
]


def retrieve(examples):
    block = resolve("retriever", {"use": "bm25", "passages": 2})
    return Pool(block, [item.question for item in examples]).retrieve(examples)


def test_spans_move_with_their_passage_and_a_missed_question_keeps_its_answer():
    found = retrieve(EXAMPLES)
    first, second, missed, unmatched = found.examples
    assert second.question.context == FERRY + PASSAGE_BREAK + BARGE
    assert [item.correction.text for item in (first, second)] == ["noon", "dawn"]
    assert missed.gold == unmatched.gold == Gold(("twice",))
    assert unmatched.question.context == ""
    assert (found.recall, found.recall_first) == (0.5, 0.25)


def test_what_is_retrieved_depends_neither_on_gold_nor_on_whose_passage_it_is():
    passages = [item.question.context for item in EXAMPLES[::-1]]
    scrambled = [
        Example(replace(item.question, context=other), Gold(())) for item, other in zip(EXAMPLES, passages, strict=True)
    ]
    questions = [[item.question for item in retrieve(given).examples] for given in (EXAMPLES, scrambled)]
    assert questions[0] == questions[1]


def test_a_run_streams_and_scores_retrieved_passages_and_reports_recall(tmp_path):
    rows = [
        {
            "question": f"Who steers boat{n}?",
            "context": f"boat{n + n % 2} is steered by Ann{n}.",
            "answer": f"Ann{n}",
        }
        for n in range(120)
    ]
    for name, part in (("train", rows[:100]), ("dev", rows[100:])):
        (tmp_path / f"{name}.json").write_text(json.dumps(part))
    recipe = {"dataset": {"use": "files", "path": str(tmp_path)}, "backbone": "lexical", "report": {"write": False}}
    result = qabandit.run(recipe, "retrieval.passages=2", out=tmp_path / "run", progress=False)
    assert set(result.interactions()["context"].str.count(PASSAGE_BREAK)) == {1}
    # Only a boat with an even number is named in its own passage.
    assert (result.summary.retrieval.recall, result.summary.retrieval.passages) == (50, 120)
    assert 0 < result.summary.initial.f1 <= 50
