"""From a recipe's `sweep:` to its cells."""

import subprocess
import sys

import pytest

from qabandit.core.errors import UserError
from qabandit.recipe.draft import Draft
from qabandit.sweep.cells import cells_of, warm_starts_first
from qabandit.sweep.grid import Grid

BASE = "dataset: demo\nbackbone: lexical\nlearner: {use: online, batch_size: 4}\nsweep:\n"
PLUGIN = "from qabandit.api import hookimpl\n@hookimpl\ndef qabandit_rewards(): return []\n"
SIZES = """
  size:
    small: {warm_start.examples: 8, warm_start.epochs: 4}
    large: {warm_start.examples: 32}
"""


@pytest.fixture
def cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def cells(grid, *overrides):
        path = tmp_path / "grid.yaml"
        path.write_text(BASE + grid)
        return cells_of(Grid.read(Draft.read(path), overrides))

    return cells


def labels(cells):
    return [cell.label for cell in cells]


def test_axes_multiply_and_the_last_changes_fastest(cells):
    found = cells("  seed: [0, 1]\n  learner: [online, offline-ips]")
    assert labels(found) == ["seed0_online", "seed0_offline-ips", "seed1_online", "seed1_offline-ips"]
    assert found[3].settings == {"seed": 1, "learner": "offline-ips"}


def test_a_name_keeps_a_blocks_options_and_a_mapping_replaces_them(cells):
    found = cells("  learner.learning_rate: [0.5]\n  learner: [offline-ips, {use: offline-ips, epochs: 7}]")
    named, replaced = (cell.draft.validate().learner.options for cell in found)
    assert named.batch_size == 4 and replaced.batch_size != 4 and replaced.epochs == 7
    assert named.learning_rate == replaced.learning_rate == 0.5


def test_a_linked_axis_moves_its_keys_together(cells):
    assert {cell.label: cell.settings for cell in cells(SIZES)} == {
        "small": {"warm_start.examples": 8, "warm_start.epochs": 4},
        "large": {"warm_start.examples": 32, "warm_start.epochs": None},
    }


@pytest.mark.parametrize(
    ("entry", "left"),
    [
        ("{size: small, seed: 8}", ["small_seed1", "large_seed1", "large_seed8"]),
        ("{size: [small, large], seed: 1}", ["small_seed8", "large_seed8"]),
        ("{learner: online, warm_start.epochs: 4}", ["large_seed1", "large_seed8"]),
        ("{equal: [seed, warm_start.examples]}", ["small_seed1", "large_seed1", "large_seed8"]),
    ],
)
def test_exclusions(cells, entry, left):
    assert labels(cells(f"{SIZES}  seed: [1, 8]\n  exclude: [{entry}]")) == left


def test_an_excluded_cell_need_not_be_valid(cells):
    grid = "  learner: [online, offline-ips]\n  passes: {usual: {}, many: {learner.epochs: 9}}\n"
    assert len(cells(grid + "  exclude: [{learner: online, passes: many}]")) == 3
    with pytest.raises(UserError, match=r"learner.epochs: Unknown key.*\(in the cell online_many\)"):
        cells(grid)


@pytest.mark.parametrize(
    ("override", "left"),
    [
        ("seed=1", ["small_seed1", "large_seed1"]),
        ("seed=7", ["small_seed7", "large_seed7"]),
        ("size=large", ["large_seed0", "large_seed1"]),
        ("warm_start.examples=8", ["small_seed0", "small_seed1"]),
        ("warm_start=null", ["seed0", "seed1"]),
        ("sweep.seed=[5]", ["small_seed5", "large_seed5"]),
        ("sweep.size=null", ["seed0", "seed1"]),
    ],
)
def test_the_command_line_pins_and_changes_axes(cells, override, left):
    assert labels(cells(f"{SIZES}  seed: [0, 1]", override)) == left


def test_a_new_value_for_a_linked_key_holds_in_every_choice(cells):
    found = cells(SIZES, "warm_start.examples=5")
    assert [cell.draft.validate().warm_start.examples for cell in found] == [5, 5]


def test_an_axis_from_the_command_line_may_have_a_dotted_key(cells):
    found = cells("  seed: [0]", "sweep.learner.batch_size=[2,3]")
    assert [cell.draft.validate().learner.options.batch_size for cell in found] == [2, 3]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("  seed: 3", r"grid.yaml:5: sweep.seed: Give a list"),
        ("  seed: []", "Give a list"),
        ("  learner: {batch_size: [1, 2]}", "Give a list of values under a dotted key"),
        ("  size: {small: 3}", "A linked axis maps each label"),
        ("  sed: [0, 1]", r"grid.yaml:5: sed: Unknown key. Did you mean 'seed'.*\(in every cell\)"),
        ("  seed:\n  - 0\n  - -1", r"grid.yaml:7: seed: .*\(in the cell seed-1\)"),
        ("  seed: [-1, 0]\n  learner: [onlin, online]", r"2 mistakes:\n.*and 1 more\)\n.*Did you mean 'online'"),
        ("  seed: [0]\n  other: {one: {seed: 1}}", "The axes 'seed' and 'other' both set seed"),
        ("  seed: [0]\n  exclude: [{sed: 0}]", "grid.yaml:6: .* Did you mean 'seed'"),
        ("  seed: [0]\n  exclude: {seed: 0}", "Give a list of mappings"),
        ("  seed: [0]\n  exclude: [{equal: seed}]", "a list of two keys"),
        ("  seed: [0]\n  exclude: [{seed: 0}]", "leaves no cell"),
        ("  - seed", "Give a mapping of axes"),
    ],
)
def test_a_mistake_is_named_with_its_line(cells, grid, message):
    with pytest.raises(UserError, match=message):
        cells(grid)


def test_an_unknown_choice_is_refused(cells):
    with pytest.raises(UserError, match="Did you mean 'small'"):
        cells(SIZES, "size=smal")


def test_the_hash_follows_what_is_learned_and_nothing_else(cells, tmp_path):
    def hashed(*overrides):
        return cells("  seed: [0]", *overrides)[0].hash

    assert hashed() == hashed("reward=exact-match", "learner.wrong=-0.1", "checkpoint.seconds=1", "report.write=false")
    assert hashed() != hashed("learner.wrong=-0.2")
    (tmp_path / "mine.py").write_text(PLUGIN)
    before = hashed("plugins=[mine.py]")
    (tmp_path / "mine.py").write_text(PLUGIN + "CHANGED = True")
    assert hashed("plugins=[mine.py]") != before


def test_a_sweep_goes_on_with_less_memory_unless_that_is_what_it_varies(cells):
    usual, small = (
        cells("  seed: [0]", "backbone=transformers", *more)
        for more in ([], ["backbone.chunk_tokens=64", "backbone.device=cpu"])
    )
    assert usual[0].hash == small[0].hash
    assert len(cells("  backbone.chunk_tokens: [64, 128]", "backbone=transformers")) == 2


def test_two_spellings_of_one_recipe_are_one_cell(cells):
    assert len(cells("  reward: [exact-match, {use: exact-match}]")) == 1


def test_a_blocks_label_has_its_options_only_where_they_are_needed(cells):
    found = cells("  learner: [{use: online, wrong: 0}, {use: offline-ips, epochs: 3}, {use: offline-ips, epochs: 5}]")
    assert labels(found) == ["online", "offline-ips-3", "offline-ips-5"]


def test_a_label_is_safe_as_a_folder_name(cells):
    (cell,) = cells(f'  odd: {{"../a b/{"c" * 300}": {{seed: 1}}}}')
    assert cell.label == "a-b-" + "c" * 73


def test_each_warm_start_begins_before_any_cell_waits_for_one(cells):
    grid = "  start: {cold: {}, warm: {warm_start.examples: 8}}\n  seed: [0, 1]\n  learner: [online, offline-ips]"
    order = labels(warm_starts_first(cells(grid)))
    assert order[:2] == ["warm_seed0_online", "warm_seed1_online"]
    assert order[-2:] == ["warm_seed0_offline-ips", "warm_seed1_offline-ips"]


@pytest.mark.parametrize("command", [["validate"], ["sweep", "--list"]])
def test_checking_a_grid_loads_no_torch_and_writes_nothing(command, tmp_path):
    arguments = [sys.executable, "-X", "importtime", "-m", "qabandit", *command, "paper/adaptation"]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "grid: 90" in done.stdout or "89\tpending\tsweeps/paper/adaptation/cells/" in done.stdout
    assert not any(tmp_path.iterdir())
