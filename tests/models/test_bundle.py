import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from misheard.models import bundle as bundles
from misheard.models.bundle import MANIFEST, load_bundle, save_bundle
from misheard.models.errors import MisheardError


@pytest.fixture
def copy(small_bundle, tmp_path):
    return shutil.copytree(small_bundle, tmp_path / "bundle")


def edit_manifest(path, **changes):
    (path / MANIFEST).write_text(json.dumps(json.loads((path / MANIFEST).read_text()) | changes))


def test_saving_what_was_loaded_gives_the_same_bundle(small_bundle, tmp_path):
    loaded = load_bundle(small_bundle)
    assert save_bundle(loaded, tmp_path / "again").id == loaded.id


def test_a_bundle_is_saved_at_a_relative_path(small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert save_bundle(load_bundle(small_bundle), Path("here")).id == load_bundle("here").id


def test_arrays_load_by_memory_map(small_bundle):
    assert isinstance(load_bundle(small_bundle).language.ngrams.bigram_word.base, np.memmap)


def test_a_new_bundle_replaces_the_old_while_a_reader_keeps_it(copy):
    old = load_bundle(copy)
    predicted = old.predict(["to", "london"]).tolist()
    new = save_bundle(replace(old, confidence=None), copy)
    assert load_bundle(copy).id == new.id != old.id
    assert len(list(copy.iterdir())) == 2
    assert old.predict(["to", "london"]).tolist() == predicted


def test_an_interrupted_save_leaves_the_old_bundle_whole(copy, monkeypatch):
    old, before = load_bundle(copy), sorted(copy.rglob("*"))

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(bundles.os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_bundle(replace(old, confidence=None), copy)
    assert sorted(copy.rglob("*")) == before
    assert load_bundle(copy).id == old.id


@pytest.mark.parametrize("name", ["notes.txt", MANIFEST, "tables-of-mine/notes.txt"])
def test_a_folder_of_other_files_is_left_alone(small_bundle, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(MisheardError, match="not a bundle"):
        save_bundle(load_bundle(small_bundle), tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["{}"]


def test_a_users_files_inside_a_bundle_survive_a_rebuild(copy):
    (copy / "tables-csv").mkdir()
    (copy / "tables-csv/words.csv").write_text("word")
    save_bundle(load_bundle(copy), copy)
    assert (copy / "tables-csv/words.csv").read_text() == "word"


def test_a_changed_byte_is_noticed(copy):
    table = next(copy.glob("*/*bigram_word.npy"))
    table.write_bytes(table.read_bytes()[:-1] + b"\x7f")
    with pytest.raises(MisheardError, match=f"damaged: {table.name}"):
        load_bundle(copy)


def test_a_missing_table_is_named(copy):
    table = next(copy.glob("*/*bigram_word.npy"))
    table.unlink()
    with pytest.raises(MisheardError, match=f"damaged.*{table.name}"):
        load_bundle(copy)


def test_an_edited_manifest_is_noticed(copy):
    content = json.loads((copy / MANIFEST).read_text())["content"]
    ngrams = content["language"]["ngrams"]
    ngrams["bigram_start"] = ngrams["trigram_word"]
    edit_manifest(copy, content=content)
    with pytest.raises(MisheardError, match=f"damaged: {MANIFEST}"):
        load_bundle(copy)


def test_another_format_version_is_refused_by_number(copy):
    edit_manifest(copy, format_version=99, content=None)
    with pytest.raises(MisheardError, match="format 99; this release reads format 1"):
        load_bundle(copy)


def test_a_path_that_is_no_bundle_says_so(tmp_path):
    with pytest.raises(MisheardError, match=f"has no {MANIFEST}"):
        load_bundle(tmp_path)
