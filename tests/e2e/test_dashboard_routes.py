"""What allotd serves for the dashboard: its files, and a pool's forecast."""
import json
import re

from rig import Job, ROOT, day

LANGUAGES = {file.stem: json.loads(file.read_text()) for file in (ROOT / "web/languages").glob("*.json")}


def test_every_file_is_served_as_it_is_written_under_a_strict_policy(allotd):
    for file in (ROOT / "web").rglob("*.*"):
        reply = allotd.request("GET", f"/web/{file.relative_to(ROOT / 'web')}", token=None)
        assert reply.content == file.read_bytes()
    page = allotd.request("GET", "/?ticket=added-by-a-proxy", token=None)
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert allotd.get("/web/missing.js", status=404)["code"] == "unknown_file"


def test_a_file_that_the_browser_has_is_not_sent_again(allotd):
    tag = allotd.request("GET", "/web/main.js").headers["ETag"]
    again = allotd.request("GET", "/web/main.js", headers={"If-None-Match": tag})
    assert (again.status_code, again.content) == (304, b"")
    assert allotd.request("GET", "/web/icon.svg", headers={"If-None-Match": tag}).status_code == 200


def test_a_bare_prefix_leads_to_the_page(start_allotd):
    daemon = start_allotd(path_prefix="/hpc/allot")
    reply = daemon.session.get(daemon.url)
    assert (reply.url, reply.status_code) == (daemon.url + "/", 200)


def test_every_language_is_listed_and_has_every_message(allotd):
    def blanks(messages):
        return {key: set(re.findall(r"\{(\w+)\}", str(message))) for key, message in messages.items()}

    assert allotd.get("/web/languages.json") == {code: file["language"] for code, file in LANGUAGES.items()}
    for messages in LANGUAGES.values():
        assert blanks(messages) == blanks(LANGUAGES["en"])


def test_the_languages_name_each_kind_of_entry_and_no_code_that_is_gone():
    files = [file for top in ("api", "lib", "daemon") for file in (ROOT / top).rglob("*.[ch]")]
    source = "".join(file.read_text() for file in files)
    writers = (r"(?:act_entry|act_journal|reply_with_entry|write_details|end_change)\(\s*request, "
               r"|correct\(db, |journal\(group, step, "
               r"|(?:Entry|GrantChange)(?: \w+ = |\))\{(?:\.kind = )?")
    kinds = set(re.findall(rf'(?:{writers})"(\w+)"', source))
    assert {"rename", "refund", "grant", "release"} <= kinds
    assert {f"entry.{kind}" for kind in kinds} - LANGUAGES["en"].keys() == set()
    for family, _, code in (key.partition(".") for key in LANGUAGES["en"]):
        assert family not in ("entry", "refusal", "notice", "hold") or f'"{code}"' in source


def test_the_forecast_reaches_zero_on_the_day_that_the_pool_runs_out(allotd):
    allotd.grant("physics", 1000, starts=day(-60), ends=day(100))
    allotd.grant("physics", 900, starts=day(-60), ends=day(5))
    allotd.upload(*(Job(cpus=20, end=f"{day(-back)}T12:00") for back in range(1, 31)))
    forecast = allotd.get("/v1/accounts/physics/pools/cpu/forecast")
    remaining = {item["day"]: float(item["remaining"]) for item in forecast["days"]}
    assert forecast["daily_rate"] == "19.333333"  # nothing has run today
    assert (min(remaining), max(remaining), remaining[day(0)]) == (day(0), day(100), 1300)
    assert round(remaining[day(6)]) == 981  # what is left of the short grant has expired
    assert min(when for when, left in remaining.items() if left <= 0) == allotd.pool("physics")["runs_out_on"]
    assert allotd.get("/v1/accounts/physics/pools/gpu/forecast", status=404)["code"] == "unknown_pool"
