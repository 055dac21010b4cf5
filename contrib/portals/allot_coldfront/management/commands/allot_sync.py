from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from allot_metrix.client import Client, Failure, Refusal

from ...allocations import read_allocations
from ...plan import gauges, plan

ATTRIBUTES = {"cpu": "Core Usage (Hours)", "gpu": "Accelerator Usage (Hours)"}
TIMEOUT_SECONDS = 60


class Command(BaseCommand):
    help = "Give allot the active allocations as grants and members, and copy its usage to their gauges."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")

    def handle(self, *arguments: Any, **options: Any) -> None:
        if not {"url", "token"} <= getattr(settings, "ALLOT", {}).keys():
            raise CommandError('the setting ALLOT needs "url" and "token": add it to local_settings.py')
        try:
            problems = self.sync(Client.of(settings.ALLOT, TIMEOUT_SECONDS), options["dry_run"])
        except Failure as failure:
            raise CommandError(f"{failure}. The next run does what is left.", returncode=3) from None
        if problems:
            raise CommandError("\n".join(["these were skipped:", *problems]))

    def sync(self, allot: Client, is_dry_run: bool) -> list[str]:
        attributes = settings.ALLOT.get("attributes", ATTRIBUTES)
        account_attribute = getattr(settings, "SLURM_ACCOUNT_ATTRIBUTE_NAME", "slurm_account_name")
        allocations = read_allocations(account_attribute, attributes)
        # Both sides are read in full before the first write.
        writes, problems = plan(allot, allocations, date.today())
        prefix = "would " if is_dry_run else ""
        for write in writes:
            try:
                reply = allot.request(write.method, write.target, {"dry_run": str(is_dry_run).lower()},
                                      {**write.body, "reason": "from ColdFront"}, write.headers)
            except Refusal as refusal:
                problems.append(f"cannot {write.summary}: {refusal}")
                continue
            self.stdout.write(prefix + write.summary)
            for notice in reply.get("notices", []):
                if notice["code"] != "new_account":
                    self.stdout.write(f"  {notice['detail']}")
        for allocation, resource, used in gauges(allot, allocations):
            if not is_dry_run:
                allocation.row.set_usage(attributes[resource], used)
            self.stdout.write(f"{prefix}show {used:.2f} {resource} as used on allocation {allocation.id}")
        return problems
