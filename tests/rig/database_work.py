"""Counts what PostgreSQL does for one daemon's requests, from the plans that auto_explain logs."""
import collections
import json
import re

PLAN = re.compile(r"(?ms)\[(\d+)\] LOG:  duration: \S+ ms  plan:\n(\t\{.*?^\t\})\n")
SETTINGS = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": "0",
            "auto_explain.log_analyze": "on", "auto_explain.log_buffers": "on",
            "auto_explain.log_timing": "off", "auto_explain.log_format": "json",
            "auto_explain.log_nested_statements": "on"}
# The balance cache refreshes itself twice a minute. It pages through the accounts until a page is empty.
REFRESH = "FROM accounts WHERE id < $1"

Work = collections.namedtuple("Work", "rows pages")


def _rows(node):
    each_loop = 1 + sum(node[name] for name in node if name.startswith(("Actual Rows", "Rows Removed")))
    own = each_loop * node["Actual Loops"] if "Relation Name" in node else 0
    return own + sum(map(_rows, node.get("Plans", [])))


class DatabaseWork:
    """Make it before the daemon starts."""

    def __init__(self, daemon):
        self.daemon, self.log, self.refreshing = daemon, daemon.postgres.folder / "log", set()
        self.offset = self.log.stat().st_size
        daemon.settings["database"] += "?application_name=counted"
        for name, value in SETTINGS.items():
            daemon.sql(f"alter role allot in database {daemon.database} set {name} = '{value}'")

    def take(self):
        """The rows and pages of tables that were handled since the last call."""
        own = {pid for pid, in self.daemon.sql(
            "select pid::text from pg_stat_activity "
            "where datname = current_database() and application_name = 'counted'")}
        with open(self.log, encoding="latin-1", newline="") as log:
            log.seek(self.offset)
            text = log.read()
        start, rows, pages = self.offset, 0, 0
        for found in PLAN.finditer(text):
            self.offset = start + found.end()
            if (pid := found[1]) not in own:
                continue
            statement = json.loads(found[2], strict=False)
            plan = statement["Plan"]
            if REFRESH in statement["Query Text"]:
                self.refreshing.add(pid)
                if plan["Actual Rows"] == 0:
                    self.refreshing.remove(pid)
            elif pid not in self.refreshing:
                rows += _rows(plan)
                pages += plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]
        return Work(rows, pages)
