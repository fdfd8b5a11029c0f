from misheard.offline.demo.files import NOISY
from tests.monitoring import dashboard_queries, monitored_replay


def test_noise_calls_the_webhook_and_fills_the_dashboard(tmp_path, small_bundle):
    with monitored_replay(tmp_path, small_bundle, NOISY, "ivr") as stack:
        alert = stack.wait_for_alert("MisheardAcousticMismatch")
        assert (alert["status"], alert["labels"]["source"]) == ("firing", "ivr")
        for expression in dashboard_queries("ivr"):
            stack.wait_for_data(expression)
