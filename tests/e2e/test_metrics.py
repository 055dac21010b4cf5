"""/metrics, and the alert rules and the dashboard that read it."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from rig import Job
from rig.process import ROOT

CONTRIB = ROOT / "contrib" / "prometheus"
ODD_NAME = 'é"} 9 \\'


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def samples(text):
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


@pytest.fixture(scope="module")
def daemon(start_module_allotd):
    daemon = start_module_allotd(tariff='resource cpu "hours"\ncharge cpu = cpus * hours when qos != "odd"',
                                 clusters={"rig": {}, "new": {}, "old": {"until": "2020-01-01"}})
    daemon.upload(Job("physics", cpus=5, hours=0.5), Job("physics", qos="odd"))
    daemon.grant("physics", 2)
    daemon.grant(ODD_NAME, 7)
    daemon.sql("UPDATE clusters SET complete_through = now() - interval '1 hour' WHERE name <> 'new'")
    return daemon


def test_pools_and_clusters(daemon):
    text = daemon.get("/metrics", token=daemon.token("reader"))
    promtool("check", "metrics", text=text)
    found = samples(text)
    assert [found[f'allot_pool_{figure}{{account="physics",resource="cpu"}}']
            for figure in ("granted", "used", "remaining", "reserved")] == ["2", "2.5", "-0.5", "0"]
    assert found[r'allot_pool_granted{account="é\"} 9 \\",resource="cpu"}'] == "7"
    assert [found[f'allot_cluster_{figure}{{cluster="rig"}}']
            for figure in ("runs", "held_runs", "changed_runs", "failing")] == ["2", "1", "0", "0"]
    [(lagging, seconds)] = [sample for sample in found.items() if "lag_seconds" in sample[0]]
    assert '"rig"' in lagging and 3600 <= int(seconds) < 4000
    assert found['allot_cluster_resource_info{cluster="rig",resource="cpu"}'] == "1"


def test_requests_are_counted_by_route_and_name_nobody(daemon):
    for account in ("secret1", "secret2"):
        daemon.get(f"/v1/accounts/{account}", status=404)
        daemon.call("BREW", f"/{account}", status=404)
    text = daemon.get("/metrics")
    found, route = samples(text), 'method="GET",route="/v1/accounts/{account}"'
    assert found[f'allot_http_requests_total{{{route},code="404"}}'] == "2"
    assert found['allot_http_requests_total{method="other",route="other",code="404"}'] == "2"
    assert found[f'allot_http_request_duration_seconds_bucket{{{route},le="30"}}'] == "2"
    assert float(found[f"allot_http_request_duration_seconds_sum{{{route}}}"]) > 0
    assert "secret" not in text and "BREW" not in text


def test_the_alert_rules():
    promtool("check", "rules", CONTRIB / "alerts.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_the_dashboards_queries_parse(tmp_path):
    panels = json.loads((CONTRIB / "grafana.json").read_text())["panels"]
    rules = [{"record": f"panel:{panel['id']}", "expr": target["expr"]}
             for panel in panels for target in panel["targets"]]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


@pytest.mark.parametrize("file", ["alerts.yml", "grafana.json"])
def test_they_read_only_metrics_that_exist(daemon, file):
    used = {name.removesuffix("_bucket") for name in re.findall(r"allot_\w+", (CONTRIB / file).read_text())}
    assert used and used <= set(re.findall(r"# TYPE (\w+)", daemon.get("/metrics")))
