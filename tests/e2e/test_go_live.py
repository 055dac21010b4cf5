"""From a cluster with history and limits to enforcement: docs/go-live.md."""
from rig import eventually


def test_policies_and_enforce_change_on_a_reload(start_allotd):
    def reload():
        seen = daemon.log.count("reloaded")
        daemon.reload()
        eventually(lambda: daemon.log.count("reloaded") > seen)

    daemon = start_allotd(clusters={"rig": {"enforce_hook": "/bin/true", "poll_seconds": 1}})
    daemon.grant("busy", 100)
    daemon.post("/v1/accounts/busy/pools/cpu/charges", {"amount": "90", "reason": "earlier jobs"})
    assert daemon.pool("busy")["stop"] is None

    daemon.clusters["rig"]["enforce"] = "on"
    daemon.more = "[policy]\nstop_at = 80%\n"
    reload()
    eventually(lambda: daemon.pool("busy")["stop"] == {"cause": "threshold", "account": "busy",
                                                       "in_force": True})

    for bad, cause in (("[policy]\nresources = quantum\n", "applies to nothing"),
                       ("[cluster new]\nsource = push\n", "needs a restart")):
        daemon.more = bad
        reload()
        assert cause in daemon.items("/v1/events", kind="reload_failed")[-1]["message"]
        assert daemon.pool("busy")["stop"]["in_force"]

    daemon.more = ""
    reload()
    assert daemon.pool("busy")["stop"] is None
    eventually(lambda: daemon.items("/v1/entries", kind="release"))
