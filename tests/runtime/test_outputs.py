"""Nothing is removed or overwritten unless ldpt wrote it or the user named it, and no input is."""

import json
import os
import shutil
from pathlib import Path

import pytest

import ldpt
from ldpt.runtime.inventory import INVENTORY, file_names
from ldpt.runtime.outputs import output_file, output_folder, reserved_file

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIRS = [("la pista", "the track", "0-0 1-1"), ("una pista", "a track", "0-0 1-1")]


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, files=None, *, marker="mark", force=True, **more):
    with output_folder(folder, marker=marker, force=force, **more) as draft:
        save(draft, {marker: "new"} | (files or {}))


def contents(folder):
    return {n: (folder / n).read_bytes() for n in file_names(folder) if n != INVENTORY}


@pytest.fixture(params=["format-1", "format-2"])
def model(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / "m")


@pytest.mark.parametrize(
    ("output", "settings", "message"),
    [
        ("../ours", {"force": False}, "Add --force"),
        ("../ours", {"marker": "other"}, "was not written by this command"),
        ("../theirs", {}, "was not written by this command"),
        ("../theirs/thesis", {}, "was not written by this command"),
        ("../theirs/thesis/new", {}, "cannot be written in"),
        ("../ours", {"inputs": ["../theirs/../ours/mark"]}, "would destroy the input"),
        (".", {}, "is the working folder"),
    ],
)
def test_a_folder_that_must_stay_is_refused(tmp_path, monkeypatch, output, settings, message):
    write(tmp_path / "ours")
    save(tmp_path, {"theirs/thesis": "", "theirs/mark": "", "ours/other": "", "here/file": ""})
    monkeypatch.chdir(tmp_path / "here")
    before = contents(tmp_path)
    with pytest.raises(ldpt.LdptError, match=message):
        write(output, **settings)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "marker",
    [
        *("export.json", "selection.json", "domains.json", "store/manifest.json", "nnjm.json"),
        *("nplm.json", "discovery.json", "experiment.json", "about-this-demo.txt"),
    ],
)
@pytest.mark.parametrize("text", ["", "[1]", '{"files": {"thesis.txt": {}}}'])
def test_a_user_s_file_with_a_marker_s_name_does_not_make_the_folder_ours(tmp_path, marker, text):
    save(tmp_path / "work", {"thesis.txt": "years", marker: text})
    with pytest.raises(ldpt.LdptError, match="was not written by this command"):
        write(tmp_path / "work", marker=marker)
    assert contents(tmp_path / "work") == {"thesis.txt": b"years", marker: text.encode()}


def test_force_removes_what_ldpt_wrote_and_keeps_the_rest(tmp_path, caplog):
    write(out := tmp_path / "out", {"stale": "old", "sub/stale": "old"})
    mine = {"notes": "mine", "sub/notes": "mine", "deep/er/notes": "mine", "taken": "mine"}
    save(out, mine)
    save(tmp_path, {"elsewhere/file": "mine"})
    (out / "link").symlink_to(tmp_path / "elsewhere")
    for _ in range(2):
        write(out, {"taken": "new"})
        assert {name: text.decode() for name, text in contents(out).items()} == mine | {
            "mark": "new",
            "taken": "new",
            "taken.kept-1": "mine",
        }
    assert (out / "link/file").read_text() == "mine"
    assert "deep, link, notes, taken.kept-1, sub/notes" in caplog.text
    assert sorted(os.listdir(tmp_path)) == ["elsewhere", "out"]


def test_a_user_s_files_come_back_after_a_kill_during_the_replacement(tmp_path):
    write(out := tmp_path / "out")
    save(shutil.copytree(out, tmp_path / ".out.old"), {"notes": "mine"})
    with pytest.raises(ldpt.LdptError, match="Add --force"):
        write(out, force=False)
    assert contents(tmp_path) == {"out/mark": b"new", "out/notes": b"mine"} | {
        f"out/{INVENTORY}": (out / INVENTORY).read_bytes()
    }


def test_a_user_s_files_in_a_model_survive_its_replacement(model):
    mine = {"tuned.ini": b"a", "phrase-table.pruned.gz": b"b", "store/phrases/notes.txt": b"c"}
    save(model, {name: text.decode() for name, text in mine.items()})
    new = ldpt.train(PAIRS, output=model, no_lm=True, force=True)
    found = contents(model)
    assert {*found} == {*new.manifest.files, "store/manifest.json", *mine}
    assert {name: found[name] for name in mine} == mine


def test_an_export_without_an_inventory_is_left_alone(model, tmp_path):
    out = ldpt.export(model, output=tmp_path / "out")
    (out / INVENTORY).unlink()
    with pytest.raises(ldpt.LdptError, match="was not written by this command"):
        ldpt.export(model, output=out, force=True)


def test_a_joint_model_of_format_1_is_replaced(tmp_path):
    save(out := shutil.copytree(FIXTURES / "nnjm-format-1", tmp_path / "out"), {"notes": "mine"})
    write(out, marker="nnjm.json")
    assert {*contents(out)} == {"nnjm.json", "notes"}


def test_files_that_a_command_adds_later_go_with_its_folder(tmp_path):
    write(out := tmp_path / "out")
    save(out, {"results.md": "old", "notes.md": "mine"})
    write(out, later=["results.*"])
    assert {*contents(out)} == {"mark", "notes.md"}


def test_outputs_inside_a_demo_go_with_it(tmp_path):
    write(demo := tmp_path / "demo", marker="about-this-demo.txt")
    write(demo / "nnjm/fused")
    save(demo, {"nnjm/fused/notes": "mine"})
    write(demo, marker="about-this-demo.txt", nests=True)
    assert {*contents(demo)} == {"about-this-demo.txt", "nnjm/fused.kept/notes"}
    write(demo / "nnjm/fused", force=False)  # as the demo goes on to do


def test_a_write_protected_folder_is_refused_at_the_start(tmp_path):
    write(out := tmp_path / "out", {"sub/file": ""})
    (out / "sub").chmod(0o555)
    with pytest.raises(ldpt.LdptError, match="sub is write-protected"):
        write(out)
    (out / "sub").chmod(0o755)
    assert os.listdir(tmp_path) == ["out"]


def test_a_link_to_a_folder_stays_a_link(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    write(tmp_path / "link", force=False)
    assert (tmp_path / "link").is_symlink()
    assert contents(tmp_path / "disk") == {"mark": b"new"}


@pytest.mark.parametrize(
    "name", ["store/manifest.json", "store/phrases/part-000000.parquet", "store/new", "lex.f2e"]
)
def test_no_command_writes_onto_a_model_s_own_file(model, name, run, tmp_path):
    save(tmp_path, {"dev.es": "pistas\n", "dev.en": "tracks\n"})
    before, languages = contents(tmp_path), ("-s", "es", "-t", "en")
    for command in (
        ["ini", model],
        ["tune", tmp_path / "dev", "-f", model, *languages],
        ["report", model],
        ["export", model],
        ["import", FIXTURES / "format-1/lex.f2e"],
    ):
        said = run(*command, "-o", model / name, "--force", status=1).output
        assert str(model / name) in said
        assert contents(tmp_path) == before


def test_an_input_is_safe_under_any_of_its_names(tmp_path):
    save(tmp_path, {"input": "mine"})
    (tmp_path / "soft").symlink_to("input")
    (tmp_path / "hard").hardlink_to(tmp_path / "input")
    for name in ("input", "soft", "hard"):
        with (
            pytest.raises(ldpt.LdptError, match="would destroy the input"),
            output_file(tmp_path / name, inputs=[tmp_path / "input"]),
        ):
            pass


def test_a_second_run_on_one_file_is_refused(model, tmp_path):
    with reserved_file(tmp_path / "t.ini"), pytest.raises(ldpt.LdptError, match="another run"):
        ldpt.tune(PAIRS, config=model, output=tmp_path / "t.ini")
    assert os.listdir(tmp_path) == ["m"]


@pytest.mark.parametrize(
    ("name", "fault"),
    [("a\udcffb", "not UTF-8"), ("model\r", "carriage return"), ("x" * 250, "more than 240 bytes")],
    ids=["byte", "return", "long"],
)
def test_a_name_that_cannot_work_is_refused_at_the_start(tmp_path, run, name, fault):
    model = FIXTURES / "format-1"
    for command in (["demo"], ["ini", model], ["report", model], ["export", model]):
        assert fault in run(*command, "-o", tmp_path / name, status=2).output
    assert not os.listdir(tmp_path)


def test_ini_writes_onto_no_language_model_and_no_file_of_an_export(model, tmp_path):
    out = ldpt.export(model, output=tmp_path / "out")
    mine = Path(shutil.copy(model / "lm.arpa.gz", tmp_path / "mine.arpa.gz"))
    ldpt.ini(model, add_lm=mine)
    before = contents(tmp_path)
    for folder, output, more in (
        (model, mine, {}),
        (out, mine, {"lm": mine}),
        (out, out / "phrase-table.gz", {}),
        (out, out / "lex.f2e", {}),
    ):
        with pytest.raises(ldpt.LdptError, match=r"would (destroy|damage)"):
            ldpt.ini(folder, output=output, force=True, **more)
        assert contents(tmp_path) == before


def test_an_export_that_holds_the_model_s_language_model_is_not_replaced(model, tmp_path):
    out = ldpt.export(model, output=tmp_path / "out")
    ldpt.ini(model, lm=out / "lm.arpa.gz")
    with pytest.raises(ldpt.LdptError, match="would destroy the input"):
        ldpt.export(model, output=out, format="weights", force=True)


def test_another_output_beside_the_models_of_several_domains_is_kept(tmp_path):
    with output_folder(out := tmp_path / "out", marker="domains.json", force=False) as draft:
        save(draft, {"domains.json": json.dumps({"law": {"share": 1, "pairs": 1}})})
        shutil.copytree(FIXTURES / "format-1", draft / "law")
    write(out / "joint", marker="nnjm.json")
    write(out, marker="domains.json")
    assert {*contents(out)} == {"domains.json", "joint/nnjm.json", f"joint/{INVENTORY}"}


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize("wanted", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, wanted):
    save(tmp_path, {"far/real": "old"})
    (real := tmp_path / "far/real").chmod(wanted)
    (link := tmp_path / "link").symlink_to("far/real")
    with output_file(link) as draft:
        draft.write_text("new")
        assert mode(draft) == 0o600
    assert link.is_symlink() and real.read_text() == "new" and mode(real) == wanted


@pytest.mark.parametrize("wanted", [0o700, 0o775])
def test_a_replaced_folder_keeps_its_modes_and_its_link(tmp_path, wanted):
    write(real := tmp_path / "real", {"in/secret": "old"})
    real.chmod(wanted)
    (real / "in/secret").chmod(0o600)
    (link := tmp_path / "link").symlink_to("real")
    with output_folder(link, marker="mark", force=True) as draft:
        save(draft, {"mark": "", "in/secret": "new"})
        assert mode(draft) == 0o700
    assert link.is_symlink() and (real / "in/secret").read_text() == "new"
    assert (mode(real), mode(real / "in/secret")) == (wanted, 0o600)


def test_an_ini_that_is_edited_in_place_keeps_its_mode_and_its_link(tmp_path):
    model = ldpt.train(PAIRS, output=tmp_path / "m").path
    real, manifest = (model / "moses.ini").rename(tmp_path / "real"), model / "store/manifest.json"
    (model / "moses.ini").symlink_to(real)
    real.chmod(0o600)
    manifest.chmod(0o640)
    before = manifest.read_text()
    ldpt.ini(model, weights={"Distortion0": [0.125]})
    assert (model / "moses.ini").is_symlink() and "0.125" in real.read_text()
    assert (mode(real), mode(manifest)) == (0o600, 0o640) and manifest.read_text() != before


def test_a_dash_is_standard_output_for_a_file_and_refused_for_a_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ldpt.train(PAIRS, output="m", source="es", target="en", raw=True)
    save(tmp_path, {"dev.tsv": "la pista\tthe track\n", "a.po": 'msgid "la pista"\nmsgstr ""\n'})
    assert run("ini", "m", "-o", "-").stdout == Path("m/moses.ini").read_text()
    assert "[weight]" in run("tune", "dev.tsv", "-f", "m", "--rounds", 1, "-o", "-").stdout
    assert "ldpt report</title>" in run("report", "m", "-o", "-").stdout
    assert 'msgstr "the track"' in run("translate", "a.po", "-f", "m", "-o", "-").stdout
    assert "is a folder" in run("export", "m", "-o", "-", status=2).stderr
    assert sorted(os.listdir()) == ["a.po", "dev.tsv", "m"]
