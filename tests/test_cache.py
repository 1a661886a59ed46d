import os
import shutil
import subprocess
import sys
from pathlib import Path

import kbgen


def test_an_edit_anywhere_in_the_package_outdates_cached_results(tmp_path):
    package = shutil.copytree(Path(kbgen.__file__).parent, tmp_path / "kbgen")

    def version():
        script = "from kbgen.cache import code_hash; print(code_hash())"
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)

    first = version()
    assert version() == first
    (package / "new" / "deeper").mkdir(parents=True)
    (package / "new" / "deeper" / "module.py").write_text("rule = 1\n")
    assert version() != first
