"""The wheel holds everything that the command needs."""

import os
import subprocess
import sys
import zipfile

from projects import COMMAND, REPOSITORY


def test_the_demo_runs_from_the_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("blaze_investigator-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "investigator/py.typed" in wheel.namelist()

    def output_of(*command):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    where = "from investigator.resources import resource; print(resource('schema.sql'))"
    assert output_of(sys.executable, "-c", where).startswith(str(tmp_path))
    assert "3 complete" in output_of(*COMMAND, "demo")
    assert "Wrote" in output_of(*COMMAND, "brief")
