"""Nothing is lost: failures, pipes and outputs that name the input."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TABLE = "x,y\n1,2\n"
GROUPED = "x,y,cluster\n1,2,0\n"
LONG_TABLE = "x,y\n" + "1,2\n" * 100_000
KFREE = [sys.executable, "-B", "-m", "kfree"]  # a full disk would cut .pyc files short

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX files and limits")


def test_the_output_may_name_the_input_and_keeps_its_mode_and_links(command):
    Path("in.csv").touch(0o600)
    Path("link.csv").symlink_to("in.csv")
    command("cluster in.csv -r 1 -o link.csv", TABLE)
    assert Path("in.csv").read_text() == GROUPED
    assert Path("in.csv").stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir()) == ["in.csv", "link.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster in.csv -r 1 --centers in.csv", "would replace the input"),
        ("scan in.csv -o ./in.csv", "would replace the input"),
        ("cluster in.csv -r 1 -o a.csv --centers ./a.csv", "both write to a.csv"),
        ("cluster in.csv -r 1 --centers -", "both write to"),
        ("cluster in.csv -r 1 -o a.csv --plot none/map.png", "none/map.png: its folder"),
        ("cluster in.csv -r 1 -o .", "is a folder"),
    ],
)
def test_clashing_and_impossible_outputs(command, line, message):
    assert message in command.refusal(line, TABLE)
    assert os.listdir() == ["in.csv"]
    assert Path("in.csv").read_text() == TABLE


def test_ctrl_c_in_the_last_file_leaves_the_first_as_it_was(command, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupt)
    outcome = command.attempt("cluster in.csv -r 1 -o in.csv --plot map.png", TABLE)
    assert (outcome.status, outcome.err) == (130, "kfree: interrupted\n")
    assert os.listdir() == ["in.csv"]
    assert Path("in.csv").read_text() == TABLE


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.npy", "-"])
def test_a_full_disk_leaves_the_old_output(tmp_path, name):
    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / name).write_text("old")
    with open(tmp_path / "stdout", "wb") as out:
        run = subprocess.run(
            [*KFREE, "cluster", "-", "-r", "1", "-o", name],
            input=LONG_TABLE[:400].encode(),
            cwd=tmp_path,
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=limit_file_size,
        )
    blamed = "standard output" if name == "-" else name
    assert (run.returncode, run.stderr.decode()) == (2, f"kfree: {blamed}: File too large\n")
    assert sorted(os.listdir(tmp_path)) == sorted([name, "stdout"])
    assert (tmp_path / name).read_text() == "old"


def test_a_closed_pipe_is_quiet_and_costs_no_file(tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    arguments = ["cluster", "-", "-r", "1", "--centers", tmp_path / "centers.csv"]
    with subprocess.Popen([*KFREE, *arguments], **pipes) as process:
        process.stdin.write(LONG_TABLE.encode())
        process.stdin.close()
        assert process.stdout.readline() == b"x,y,cluster\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
    assert (tmp_path / "centers.csv").exists()


def test_a_named_pipe_is_written_to_not_replaced(command):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        command("cluster in.csv -r 1 -o pipe", TABLE)
        assert pipe.read() == GROUPED


def test_help_loads_no_table_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *KFREE[1:], "--help"], capture_output=True, text=True
    )
    assert "cluster" in run.stdout
    assert not any(name in run.stderr for name in ("clevercsv", "chardet", "tqdm", "matplotlib"))
