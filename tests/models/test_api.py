import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
HEAVY = {"aiomqtt", "lightgbm", "matplotlib", "sklearn", "misheard.offline", "misheard.daemon"}


def test_the_documented_example_runs_without_heavy_imports(small_bundle, tmp_path):
    (tmp_path / "my.bundle").symlink_to(small_bundle)
    example = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    script = f"{example}\nimport sys\nassert not {HEAVY} & set(sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert re.fullmatch(
        r"to 0\.\d+ \w+\nYork 0\.\d+ \w+\n(act on it|sorry, .*)\n0\.\d+\n\[([01]\.\d* *){4}\]\n",
        printed,
    )
