"""Where libcurl and libmicrohttpd, left to themselves, would end a transfer early."""
import json
import os
import subprocess

import pytest

from chaos.host import Clock
from rig import BUILD, eventually


def test_a_file_that_breaks_off_is_not_taken_for_the_whole(allotd):
    allotd.put("/v1/accounts/physics/members/bob", {"role": "member"})
    source, writer = os.openpty()  # which gives what was written, and then an I/O error
    os.write(writer, b"user,role\nada,member\n")
    os.close(writer)
    with open(source) as sheet:
        done = subprocess.run(
            [BUILD / "cli" / "allot", "member", "import", "-", "--account=physics", "--replace"],
            env={**os.environ, "ALLOT_URL": allotd.url, "ALLOT_TOKEN": allotd.admin_token},
            stdin=sheet, capture_output=True, text=True, timeout=60)
    assert [member["user"] for member in allotd.items("/v1/accounts/physics/members")] == ["bob"]
    assert done.returncode == 2 and "cannot read the file to its end" in done.stderr


@pytest.mark.unsanitized("libfaketime cannot be loaded beside ASan")
def test_a_slow_step_of_a_streamed_answer_is_not_the_clients_silence(start_allotd, tmp_path):
    clock = Clock(tmp_path / "clock")
    daemon = start_allotd(env={**clock.env, "FAKETIME_DONT_FAKE_MONOTONIC": "0"})
    daemon.sql("create table go (); grant select on go to public;"
               "create function dawdle() returns trigger language plpgsql as "
               "'begin while not exists (select from go) loop perform pg_sleep(0.02); end loop; "
               "return new; end';"
               "create trigger slow before insert on runs for each row execute function dawdle()")
    # Lines that fill the first step, so that the run is stored once the answer has begun.
    log = ("03/03/2025 11:00:00;Q;7.srv;queue=a\n" + "=\n" * 20_000
           + "03/03/2025 11:00:00;E;7.srv;user=ann group=lab queue=a start=1740996000 end=1740999600 "
           "Resource_List.ncpus=1\n")
    with daemon.session.post(daemon.url + "/v1/clusters/rig/runs?progress=true", data=log, stream=True,
                             headers={"Authorization": f"Bearer {daemon.admin_token}"}, timeout=60) as reply:
        eventually(lambda: daemon.sql(
            "select 1 from pg_stat_activity where datname = %s and wait_event = 'PgSleep'", daemon.database))
        clock.set(90)
        daemon.sql("insert into go default values")
        assert json.loads(reply.text.splitlines()[-1])["charged"] == 1
