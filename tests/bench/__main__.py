"""Run the speed benchmarks and print their table: `python -m tests.bench [NAME]...`."""

import importlib
import sys
from pathlib import Path


def benchmark_names():
    """Modules that define `rows`; the others here are experiments, run one by one."""
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [path.stem for path in modules if "\ndef rows(" in path.read_text()]


def describe(row):
    target = ""
    if row.target is not None:
        target = f"{'≤' if row.at_most else '≥'} {row.target:g}: {'met' if row.met else 'MISSED'}"
    figure = f"{row.median:.4g} {row.unit}"
    spread = f"{min(row.samples):.4g} to {max(row.samples):.4g}"
    return f"| {row.job} | {row.peer} | {figure} | {spread} | {target} | {row.note} |"


print("| job | peer or limit | median | spread | target | note |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or benchmark_names():
    for row in importlib.import_module(f"tests.bench.{name}").rows():
        print(describe(row), flush=True)
