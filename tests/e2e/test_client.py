"""A portal author's view: openapi.json is valid, a client made from it works, and so do its examples."""
import json
import os
import shutil
import subprocess

from rig import ROOT, Job
from rig.jobs import sacct_text

BROWSER = ROOT / "tests/browser"
TOOLS = BROWSER / "node_modules/.bin"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def evaluate(module, expression):
    """The value of JavaScript in which `it` is this module."""
    script = f"import * as it from '{module.as_uri()}'; console.log(JSON.stringify(await {expression}))"
    return json.loads(run("node", "--input-type=module", input=script))


def test_a_portal_works_through_a_generated_client(start_allotd, tmp_path):
    daemon = start_allotd(path_prefix="/hpc/allot")
    (tmp_path / "openapi.json").write_text(json.dumps(daemon.get("/v1/openapi.json", token=None)))
    (tmp_path / "node_modules").symlink_to(BROWSER / "node_modules")
    shutil.copy(BROWSER / "portal.mts", tmp_path)
    assert json.loads(run(TOOLS / "validate-api", "openapi.json", cwd=tmp_path)) == {"valid": True}
    run(TOOLS / "openapi-typescript", "openapi.json", "-o", "allot.d.ts", cwd=tmp_path)
    run(TOOLS / "tsc", "--strict", "--module", "nodenext", "portal.mts", cwd=tmp_path)

    def portal(function, *arguments):
        return evaluate(tmp_path / "portal.mjs", f"it.{function}(...{json.dumps([daemon.url, *arguments])})")

    jobs = [Job(id=day, cpus=5, end=f"2026-03-0{day}T12:00") for day in (1, 2, 3)] + [Job(user="bo")]
    assert portal("award", daemon.admin_token, "physics") == {
        "left": ["100", "100", "100", "200"], "replayed": "true", "refusal": "stale"}
    assert portal("uploadAndReprice", daemon.admin_token, sacct_text(jobs)) == {
        "charged": 4, "state": "done", "repriced": 4}
    daemon.put("/v1/accounts/physics/members/ada", {"role": "member"})
    assert portal("userPage", daemon.token("portal"), "ada") == {
        "left": ["168 cpu"], "jobs": ["3", "2", "1"], "cpus": "5", "usage": ["ada 2026-03 30"],
        "leftAfterQuote": "158", "refusal": "unknown_account"}


# What each example that cannot succeed here lacks.
REFUSALS = {"getRun": "unknown_run", "createSession": "bad_link",
            "reopenAccount": "same_state", "reconcileRuns": "no_source", "decideRuns": "nothing_to_decide",
            "confirmEnforcement": "not_enforced", "releaseEnforcement": "not_enforced",
            "cancelTask": "task_finished", "undoEntry": "not_undoable", "compareWithSreport": "no_source",
            "delegateLimits": "not_a_branch", "addPrice": "no_currency", "closeMonth": "no_currency",
            "getInvoice": "unknown_invoice", "getClosing": "no_currency",
            "getClosingSheet": "unknown_closing"}
FILES = {"importCharges": "account,resource,amount,on,reference\nphysics,cpu,5,2026-03-01,a\n",
         "importRuns": sacct_text([Job()]), "importMembers": "account,user\nphysics,bo\n",
         "importGrants": "account,resource,amount,starts,ends\noptics,cpu,5,2026-01-01,never\n"}
# For a portal: ids that ada would take from a list, a link's code, an association in Slurm, and a
# manager's role.
PORTAL_REFUSALS = {"getRun": "unknown_run", "getEntry": "unknown_entry", "getTask": "unknown_task",
                   "cancelTask": "unknown_task", "createSession": "bad_link",
                   "setDefaultAccount": "unknown_account", "getInvoice": "unknown_invoice",
                   "listBranchParts": "forbidden"}


def test_the_references_examples_run_and_change_nothing(start_allotd, tmp_path):
    daemon = start_allotd(clusters={"rorqual": {}})
    for account in ("physics", "chemistry"):
        daemon.grant(account, 1000)
    daemon.upload(Job(id=12345), cluster="rorqual")
    daemon.put("/v1/accounts/physics/members/ada", {"role": "member"})
    daemon.put("/v1/accounts/physics/caps/ada/cpu", {"amount": 10})
    daemon.cli("reprice", "--cluster=rorqual", "--from=2026-01-01", "--reason=a task")
    portal = daemon.token("portal")
    before = daemon.items("/v1/entries")
    document = json.dumps(daemon.get("/v1/openapi.json"))
    # Node takes a file for a module only by this ending.
    module = shutil.copy(ROOT / "web/lib/openapi.js", tmp_path / "openapi.mjs")

    def refusals(role, token):
        examples = evaluate(module, f"""it.operations(it.inlined({document}))
            .filter((each) => !each.security.length || it.rolesOf(each).includes("{role}"))
            .filter((each) => "{role}" === "admin" || !each["x-managers"])
            .map((each) => [each.operationId, it.curl(each, "{role}")])""")
        assert len(examples) > 25
        env = {"PATH": os.environ["PATH"], "ALLOT_URL": daemon.url, "ALLOT_TOKEN": token}
        refused = {}
        for name, command in examples:
            (tmp_path / "FILE").write_text(FILES.get(name, ""))
            reply = run("sh", "-c", command + " -w '%{http_code}'", env=env, cwd=tmp_path)
            if reply[-3] != "2":
                refused[name] = json.loads(reply[:-3])["code"]
        return refused

    assert refusals("portal", portal) == PORTAL_REFUSALS
    assert refusals("admin", daemon.admin_token) == REFUSALS
    assert daemon.items("/v1/entries") == before
