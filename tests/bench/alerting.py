"""Noisy real speech, through the daemon, Prometheus and Alertmanager, to a webhook.

python -m tests.bench.alerting
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bench.harness import CORPORA, bundle_for
from tests.monitoring import dashboard_queries, monitored_replay


def main():
    bundle, noisy = bundle_for("librispeech"), CORPORA / "librispeech/noisy.jsonl.gz"
    with (
        TemporaryDirectory() as directory,
        monitored_replay(Path(directory), bundle, noisy, "noisy") as stack,
    ):
        print("webhook:", stack.wait_for_alert("MisheardAcousticMismatch")["annotations"])
        for expression in dashboard_queries("noisy"):
            stack.wait_for_data(expression)
            print(expression, [round(value, 3) for value in stack.query(expression)])


if __name__ == "__main__":
    main()
