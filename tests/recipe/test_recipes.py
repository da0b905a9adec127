import pytest

from qabandit.api import UserError
from qabandit.cli.recipes import copy
from qabandit.recipe.draft import Draft
from qabandit.recipe.overrides import apply_overrides


@pytest.fixture
def draft_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        (tmp_path / "r.yaml").write_text(text, encoding=encoding)
        return Draft.read((tmp_path / "r.yaml").relative_to(tmp_path))

    return read


def mistakes_in(draft):
    with pytest.raises(UserError) as raised:
        draft.validate()
    return str(raised.value)


def test_every_mistake_is_reported_with_its_line_and_the_nearest_name(draft_of):
    message = mistakes_in(
        draft_of(
            "dataset: demo\n"
            "learner:\n"
            "  use: online\n"
            "  learning_rat: 1e-4\n"
            "  choice: sampel\n"
            "reward: {use: noisy-user, flip: 2, judge: exact-mtch}\n"
            "interactons: 5\n"
        )
    )
    lines = message.splitlines()
    assert lines[0] == "5 mistakes:"
    for place, advice in [
        ("r.yaml:4: learner.learning_rat", "Did you mean 'learning_rate'?"),
        ("r.yaml:5: learner.choice", "Did you mean 'sample'?"),
        ("r.yaml:6: reward.flip", "less than or equal to 1"),
        ("r.yaml:6: reward.judge", "Did you mean 'exact-match'?"),
        ("r.yaml:7: interactons", "Did you mean 'interactions'?"),
    ]:
        assert any(place in line and advice in line for line in lines), place


def test_a_mistake_in_an_override_is_blamed_on_it(draft_of):
    draft = draft_of("dataset: demo\nlearner: {use: online, batch_size: 4}\n")
    assert mistakes_in(draft.override(["learner.batch_size=0"])).startswith("in learner.batch_size=0: ")


def test_a_bare_name_changes_only_use_and_a_mapping_replaces_the_block(draft_of):
    draft = draft_of("dataset: demo\nlearner: {use: offline-ips, learning_rate: 3e-5, rounds: 2}\n")
    assert draft.validate().learner.options.learning_rate == 3e-5
    assert "r.yaml:2: learner.rounds: Unknown key" in mistakes_in(draft.override(["learner=online"]))
    assert draft.override(["learner={use: online}"]).validate().learner.options.learning_rate is None


def test_overrides_reach_into_bare_names_lists_and_missing_blocks():
    before = {"reward": "noisy-user", "trackers": ["a"]}
    after = apply_overrides(before, ["reward.flip=0.1", "trackers.0.x=a=b", "warm_start.examples=8"])
    assert after == {
        "reward": {"use": "noisy-user", "flip": 0.1},
        "trackers": [{"use": "a", "x": "a=b"}],
        "warm_start": {"examples": 8},
    }
    assert before == {"reward": "noisy-user", "trackers": ["a"]}


def test_an_override_changes_one_side_of_a_yaml_alias(draft_of):
    draft = draft_of("dataset: &d {use: demo}\nwarm_start: {dataset: *d}\n").override(["dataset.use=files"])
    assert draft.mapping["warm_start"]["dataset"] == {"use": "demo"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_reads_the_same(draft_of, encoding):
    assert draft_of("dataset: demo\r\nseed: 3\r\n", encoding).validate().seed == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: [demo\nseed: 1\n", r"r.yaml:2: This is not valid YAML"),
        ("seed: 1\nseed: 2\n", r"r.yaml:2: .*duplicate key"),
        ("- demo\n", "is a mapping"),
        ("seed: 1\n", "needs a `dataset`"),
        ("dataset: demo\nbackbone: {stride: 128}\n", r"backbone.stride: Unknown key.*overlap"),
        ("dataset: demo\nwarm_start: {epochs: 2}\n", "Give `examples`"),
        ("dataset: {use: files, path: nowhere}\n", "nowhere"),
        ("dataset: demo\nplugins: [nowhere.py]\n", "nowhere.py does not exist"),
    ],
)
def test_a_bad_recipe_gets_a_message_that_names_the_cause(draft_of, text, message):
    with pytest.raises(UserError, match=message):
        draft_of(text).validate()


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(600))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAUGHS, "over the limit of 100,000 values"),
        (MERGES, "over the limit of 100,000 values"),
        (f"a: &a {'x' * 9000}\nb: [{'*a, ' * 200}]", "1,000,000 characters"),
        ("seed: &a [*a]", "an alias of itself"),
        ("&a {*a : 1}", "an alias of itself"),
        (f"seed: {'[' * 600}{']' * 600}", "more than 32 levels"),
        (CHAIN, "more than 32 levels"),
        ("seed: !!bool maybe", "'maybe' is not a usable bool"),
        (f"seed: 0x{'f' * 5000}", "is not a usable int"),
        ('seed: "\\UFFFFFFFF"', "not valid YAML"),
        ("{[{a: 1}]: 2}", "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_yaml_that_cannot_be_used_is_refused_in_a_file_and_in_an_override(draft_of, text, message):
    with pytest.raises(UserError, match=rf"^r\.yaml.*{message}"):
        draft_of(text)
    with pytest.raises(UserError, match=message):
        Draft().override([f"seed={text}"])


def test_an_override_with_too_deep_a_key():
    with pytest.raises(UserError, match="more than 32 levels"):
        Draft().override(["a." * 600 + "a=1"])


def test_a_date_is_text(draft_of, tmp_path):
    assert mistakes_in(draft_of("dataset: demo\nseed: 2026-13-45\n")).startswith("r.yaml:2: seed: ")
    assert "valid integer" in mistakes_in(draft_of("dataset: demo").override(["seed=2026-13-45"]))
    (tmp_path / "2026-01-05").mkdir()
    assert draft_of("dataset: {use: files, path: 2026-01-05}").validate().dataset.options.path.name == "2026-01-05"


@pytest.mark.parametrize(("typed", "name"), [("", ""), ("''", ""), ("Q #1: [x]", "Q #1: [x]"), ("null", None)])
def test_a_column_is_named_as_typed_and_as_messages_advise(draft_of, typed, name):
    draft = draft_of("dataset: {use: files, path: r.yaml}").override([f"columns.start={typed}", "blank=unlabelled"])
    options = draft.validate().dataset.options
    assert (options.columns.start, options.blank) == (name, "unlabelled")


def test_an_option_that_both_the_log_and_the_data_have_needs_its_owner(draft_of):
    draft = draft_of("dataset: demo\nlog: {paths: r.yaml}")
    assert draft.override(["ratings={2: 1}"]).validate().log.ratings == {"2": 1}
    with pytest.raises(UserError, match=r"log\.columns\.start or dataset\.columns\.start"):
        draft.override(["columns.start="])


def test_an_option_can_be_set_beside_a_class():
    assert apply_overrides({"learner": Draft}, ["learner.pull=1"]) == {"learner": {"use": Draft, "pull": 1}}


def test_copy_replaces_nothing_and_follows_no_link(tmp_path):
    (tmp_path / "mine.yaml").write_text("mine")
    (tmp_path / "link.yaml").symlink_to(tmp_path / "absent")
    for name in ("mine.yaml", "link.yaml"):
        with pytest.raises(UserError, match="already exists"):
            copy("demo", tmp_path / name)
    assert (tmp_path / "mine.yaml").read_text() == "mine" and not (tmp_path / "absent").exists()
