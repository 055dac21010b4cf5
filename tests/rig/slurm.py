"""A real Slurm inside one folder: munge, MariaDB, slurmdbd, slurmctld and slurmd, run as whoever starts it.

Its nodes are pretended: cpu1 and cpu2 (80 cores; partitions shared and small), and gpu1 (64 cores, four H100
and two MIG slices; partition gpu).
"""
import contextlib
import getpass
import itertools
import os
import socket
from pathlib import Path

from .process import PATH, end, eventually, free_ports, run, spawn

NODES = ("cpu1", "cpu2", "gpu1")
ACCOUNTING = ("munged", "mariadbd", "slurmdbd")
STATES = {
    "PENDING": 0, "RUNNING": 1, "SUSPENDED": 2, "COMPLETED": 3, "CANCELLED": 4, "FAILED": 5, "TIMEOUT": 6,
    "NODE_FAIL": 7, "PREEMPTED": 8, "BOOT_FAIL": 9, "DEADLINE": 10, "OUT_OF_MEMORY": 11, "REQUEUED": 1024,
    "RESIZING": 8192, "REVOKED": 0x80000,
}
NO_VALUE = 4294967294
CONSTANT_COLUMNS = {
    "id_resv": 0, "id_wckey": 0, "id_user": 65534, "id_group": 65534, "het_job_id": 0,
    "het_job_offset": NO_VALUE, "state_reason_prev": 0, "priority": 1, "flags": 20,
}
ROWS_PER_LOAD = 50_000


class Slurm:
    """Use it in a `with`. A folder that held one before keeps its accounts and jobs.

    With controller=False only the accounting runs, which is enough for loaded rows. `conf` and `dbd_conf` are
    more lines for slurm.conf and slurmdbd.conf. `more_nodes` maps a node's name to its size: "CPUs=8".
    """

    def __init__(self, folder, name="rig", controller=True, buffer_pool="64M", conf="", dbd_conf="",
                 more_nodes=None):
        self.folder, self.name, self.buffer_pool = Path(folder), name, buffer_pool
        self.conf = self.folder / "slurm.conf"
        self.user = getpass.getuser()
        self._more_nodes = more_nodes or {}
        self.nodes = (*NODES, *self._more_nodes)
        self.daemons = ACCOUNTING + (("slurmctld", *self.nodes) if controller else ())
        self.processes = {}
        self.wrapper = []  # a command that goes on to run each daemon and command
        self._more_lines = {"slurm.conf": conf, "slurmdbd.conf": dbd_conf}
        self._database = self.folder / "mysql"
        self._socket = self._database / "sock"
        # The caller's own Slurm settings must not lead these commands to a real cluster.
        inherited = {key: value for key, value in os.environ.items()
                     if not key.startswith(("SLURM", "SBATCH_", "SACCT_", "SQUEUE_", "SINFO_"))}
        self.env = {**inherited, "PATH": PATH, "SLURM_CONF": str(self.conf), "TZ": "UTC",
                    "MYSQL_UNIX_PORT": str(self._socket)}

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self._write_settings()
            if not self._database.exists():
                self._install()
            for daemon in self.daemons:
                self.up(daemon)
            undo.pop_all()
        return self

    def __exit__(self, *_):
        if {"slurmctld", *self.nodes} <= self.processes.keys():
            with contextlib.suppress(AssertionError):
                self.cancel_all()
        for daemon in reversed(self.daemons):
            self.down(daemon)

    def _write_settings(self):
        (self.folder / "state").mkdir(parents=True, exist_ok=True)
        (self.folder / "spool").mkdir(exist_ok=True)
        values = {"folder": self.folder, "host": socket.gethostname().split(".")[0], "user": self.user,
                  "name": self.name, "ports": free_ports(2 + len(self.nodes))}
        # Unless it is built for several slurmd on a host, Slurm needs a host name for each node.
        more_nodes = "".join(f"NodeName={name} NodeHostname=127.0.0.{number} NodeAddr=127.0.0.1 "
                             f"Port={values['ports'][number + 1]} {size}\n"
                             for number, (name, size) in enumerate(self._more_nodes.items(), len(NODES) + 1))
        for template in Path(__file__).with_name("slurm_conf").iterdir():
            more = more_nodes * (template.name == "slurm.conf") + self._more_lines.get(template.name, "")
            (self.folder / template.name).write_text(template.read_text().format(**values) + more + "\n")
        (self.folder / "slurmdbd.conf").chmod(0o600)

    def _install(self):
        for index in range(6):
            (self.folder / f"gpu{index}").symlink_to(os.devnull)
        self.run("mungekey", "--create", f"--keyfile={self.folder}/munge.key")
        # Its root has no password, so its only socket is in this private folder.
        self._database.mkdir(mode=0o700)
        self.run("mariadb-install-db", *self._database_options(), "--skip-test-db",
                 "--auth-root-authentication-method=normal")

    def _database_options(self):
        return ["--no-defaults", f"--user={self.user}", f"--datadir={self._database}",
                "--innodb-log-file-size=64M", "--innodb-flush-log-at-trx-commit=0",
                f"--tmpdir={self._database}"]

    def _recipe(self, daemon):
        """A daemon's command, and what tells that it is ready."""
        if daemon in self.nodes:
            responding = ["sinfo", "-h", "-r", "-t", "idle,mix,alloc", "-n", daemon, "-o", "%N"]
            return ["slurmd", "-D", "-N", daemon], lambda: self.run(*responding).strip()
        munge = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        return {
            "munged": (["munged", "--foreground", "--force",
                        *(f"--{option}={self.folder}/munge.{suffix}" for option, suffix in munge.items())],
                       (self.folder / "munge.sock").exists),
            "mariadbd": (["mariadbd", *self._database_options(), f"--socket={self._socket}",
                          "--skip-networking", f"--innodb-buffer-pool-size={self.buffer_pool}",
                          "--innodb-lock-wait-timeout=900"],
                         self._has_database),
            "slurmdbd": (["slurmdbd", "-D"], self._is_registered),
            "slurmctld": (["slurmctld", "-D"], lambda: self.run("scontrol", "ping")),
        }[daemon]

    def _has_database(self):
        """slurmdbd would make it, but then cannot reconnect through Debian 13's client library."""
        return self.sql("create database if not exists slurm_acct_db; select 1", database="mysql")

    def _is_registered(self):
        if self.name not in self.sacctmgr("list", "cluster", "format=cluster").split():
            self.sacctmgr("add", "cluster", self.name)
            if self.user != "root":  # who is there from the start; sacctmgr load serves only a known admin
                self.sacctmgr("add", "user", self.user, "account=root", "adminlevel=admin")
        return True

    def up(self, daemon):
        """Start one of munged, mariadbd, slurmdbd, slurmctld or a node, unless it runs, and wait for it."""
        if daemon in self.processes:
            return
        command, is_ready = self._recipe(daemon)
        log = self.folder / f"{daemon}.log"
        process = self.processes[daemon] = spawn([*self.wrapper, *command], log, self.env)
        eventually(lambda: process.poll() is not None or is_ready(), timeout_s=90)
        assert process.poll() is None, f"{daemon} would not start:\n{log.read_text()[-3000:]}"

    def down(self, daemon):
        if daemon in self.processes:
            end(self.processes.pop(daemon))

    def run(self, *command):
        """The output of any of Slurm's commands."""
        return run(*self.wrapper, *command, env=self.env, cwd=self.folder)

    def sacctmgr(self, *arguments):
        return self.run("sacctmgr", "--immediate", "--noheader", "--parsable2", *arguments)

    def sql(self, query, database="slurm_acct_db"):
        """Run statements on slurmdbd's database. Gives the rows as lists of text."""
        output = self.run("mariadb", "--no-defaults", f"--socket={self._socket}", "--user=root", "--batch",
                          "--skip-column-names", "--local-infile", database, "--execute", query)
        return [line.split("\t") for line in output.splitlines()]

    def add_account(self, account, users=None, parent="root"):
        """Make an account with these members: by default the one user who can submit jobs here."""
        self.sacctmgr("add", "account", account, f"parent={parent}")
        users = [self.user] if users is None else users
        if users:
            self.sacctmgr("add", "user", ",".join(users), f"account={account}")

    def add_associations(self, pairs):
        """Make many (account, user) pairs at once. A user's first account is the default one."""
        defaults = {user: account for account, user in reversed(pairs)}
        lines = [f"Cluster - {self.name}", "Parent - root"]
        lines += [f"Account - {account}" for account in dict.fromkeys(account for account, _ in pairs)]
        for account, members in itertools.groupby(sorted(pairs), key=lambda pair: pair[0]):
            lines.append(f"Parent - {account}")
            lines += [f"User - {user}:DefaultAccount={defaults[user]}" for _, user in members]
        (self.folder / "associations").write_text("\n".join(lines) + "\n")
        self.sacctmgr("load", self.folder / "associations")

    def sbatch(self, account, *options, script="sleep 1"):
        """Submit a job, and give its id. The controller takes a moment to learn of a new account."""
        command = ["sbatch", "--parsable", f"--account={account}", "--output=/dev/null", *options]
        return int(eventually(lambda: self.run(*command, "--wrap", script), timeout_s=10))

    def sacct(self, job, fields):
        """One dictionary for each run of a job, with epoch times."""
        output = self.run("env", "SLURM_TIME_FORMAT=%s", "sacct", "-a", "-X", "-D", "-P", "-n", "--noconvert",
                          f"--jobs={job}", f"--format={fields}")
        return [dict(zip(fields.split(","), line.split("|"))) for line in output.splitlines()]

    def wait(self, job, fields="JobID,State,ElapsedRaw,AllocCPUS,Start"):
        """Wait until slurmdbd has the end of every run of a job, and give those runs."""
        def ended():
            # A short job's end can reach slurmdbd before its start, which brings the partition.
            runs = self.sacct(job, fields + ",End,Partition")
            return all(each["End"].isdigit() and each["Partition"] for each in runs) and runs
        return eventually(ended, timeout_s=90, pause_s=0.1)

    def wait_for_state(self, job, state):
        """Wait until slurmdbd says that a job's last run is RUNNING or the like."""
        eventually(lambda: self.sacct(job, "State")[-1:] == [{"State": state}], timeout_s=90, pause_s=0.1)

    def cancel_all(self):
        jobs = self.run("squeue", "-h", "-o", "%F").split()
        if jobs:
            self.run("scancel", "--quiet", *jobs)
            eventually(lambda: not self.run("squeue", "-h"))

    def load(self, jobs, **columns):
        """Put Jobs straight into slurmdbd's table, making the associations that they need.

        Keywords set more columns of every row, as SQL.
        """
        jobs = iter(jobs)
        while batch := list(itertools.islice(jobs, ROWS_PER_LOAD)):
            self._load_batch(batch, {**CONSTANT_COLUMNS, **columns})

    def _association_ids(self):
        rows = self.sql(f"select acct, user, id_assoc from {self.name}_assoc_table where not deleted")
        return {(account, user): number for account, user, number in rows}

    def _load_batch(self, jobs, constants):
        missing = {(job.account.lower(), job.user) for job in jobs} - self._association_ids().keys()
        for account in sorted({account for account, _ in missing}):
            if (account, "") not in self._association_ids():
                self.add_account(account, users=[])
            self.sacctmgr("add", "user", ",".join(user for own, user in missing if own == account),
                          f"account={account}")
        associations = self._association_ids()
        tres = dict(self.sql("select concat_ws('/', type, nullif(name, '')), id from tres_table"))
        qos = dict(self.sql("select name, id from qos_table"))
        rows = [_table_row(job, associations, tres, qos) for job in jobs]
        file = self.folder / "jobs.tsv"
        file.write_text("".join("\t".join(map(str, row.values())) + "\n" for row in rows))
        names = ", ".join(f"`{name}`" for name in rows[0])
        settings = ", ".join(f"`{name}` = {value}" for name, value in constants.items())
        loaded = self.sql(f"load data local infile '{file}' into table {self.name}_job_table "
                          f"character set utf8mb4 ({names}) set {settings}; select row_count()")
        assert loaded == [[str(len(jobs))]], "slurmdbd already has some of these jobs"


def _table_row(job, associations, tres_ids, qos_ids):
    tres = ",".join(f"{tres_ids[name]}={count}" for name, count in job.tres.items())
    array, index = job.task or (0, NO_VALUE)
    return {
        "id_job": job.id, "id_array_job": array, "id_array_task": index,
        "job_name": job.name.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n"),
        "account": job.account, "id_assoc": associations[job.account.lower(), job.user],
        "partition": job.partition, "id_qos": qos_ids[job.qos], "state": STATES[job.state],
        "time_submit": job.submit, "time_eligible": job.submit, "time_start": job.start, "time_end": job.end,
        "time_suspended": job.end - job.start - job.elapsed_s if job.start and job.end > job.start else 0,
        "timelimit": job.limit_minutes, "cpus_req": job.cpus, "nodes_alloc": job.nodes if job.start else 0,
        "tres_req": tres, "tres_alloc": tres if job.start else "",
    }
