import shutil
from pathlib import Path

from validation.repetitions import run_repetitions


def test_repetitions_saved_in_version_1_are_resumed(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "repetitions-1", tmp_path / "saved")
    tasks = [{"seed": 0, "n": 80}, {"seed": 1, "n": 120}, {"seed": 2, "n": 160}]
    found = run_repetitions(lambda seed, n: "new", tasks, folder, settings={"grid": 3})
    assert (found.results, found.resumed) == ([[0.5, 80], [1.5, 120], "new"], 2)
    assert found.cpu_seconds > 0.01
