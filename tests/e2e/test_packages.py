"""Nothing of ours removes or replaces a site's Slurm. apt and dpkg are real, on a made-up host."""
import re
import subprocess

import pytest

from rig import ROOT

STANZA = "Package: {}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n{}\n\n"
CONTROL = (ROOT / "contrib/debian/control").read_text()


@pytest.fixture
def host(tmp_path):
    """Runs a script where SchedMD's packages are installed, or else a Slurm built by hand."""
    for folder in "lists/partial", "archives/partial", "empty", "bin":
        (tmp_path / folder).mkdir(parents=True)
    relations = re.findall(r"(?m)^(?:Recommends|Conflicts|Breaks|Replaces): .*",
                           CONTROL[CONTROL.index("Package: allotd"):].partition("\n\n")[0])
    offered = {"slurm-client": [], "jq": [], "allotd": relations}
    (tmp_path / "Packages").write_text("".join(
        STANZA.format(name, "\n".join([f"Filename: {name}.deb", "Size: 1", *more]))
        for name, more in offered.items()))
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] file:{tmp_path} ./\n")
    (tmp_path / "apt.conf").write_text(f"""
        Dir::Etc "{tmp_path}"; Dir::Etc::Main "none"; Dir::Etc::Parts "empty"; Dir::State "{tmp_path}";
        Dir::State::status "{tmp_path}/status"; Dir::Cache "{tmp_path}"; APT::Get::Simulate "true";
        APT::Sandbox::User "root";""")
    for program in "apt-get", "dpkg", "dpkg-query":
        (tmp_path / "bin" / program).symlink_to(f"/usr/bin/{program}")

    def run(script, is_packaged=True):
        installed = STANZA.format("slurm-smd", "Status: install ok installed\nConflicts: slurm-client")
        (tmp_path / "status").write_text(installed if is_packaged else "")
        if not is_packaged:
            (tmp_path / "bin/sacctmgr").symlink_to("/bin/true")
        return subprocess.run(
            ["/bin/bash", "-c", f". {ROOT}/tests/install/packages.sh; apt-get update -qq; {script}"],
            env={"PATH": tmp_path / "bin", "APT_CONFIG": tmp_path / "apt.conf", "DPKG_ADMINDIR": tmp_path},
            capture_output=True, text=True)

    return run


def test_the_daemons_package_leaves_schedmds_alone(host):
    assert "Remv slurm-smd" in host("apt-get install -y slurm-client").stdout, "the host shows no conflict"
    plan = host("apt-get install -y allotd").stdout
    assert "Inst allotd" in plan and "Remv" not in plan


@pytest.mark.parametrize("is_packaged", [True, False])
def test_dev_uses_the_slurm_that_is_there(host, is_packaged):
    assert host("missing_packages libslurm-dev slurm-client slurmd jq", is_packaged).stdout == "jq\n"


def test_dev_stops_where_a_package_would_be_removed(host):
    done = host("add_packages slurm-client")
    assert done.returncode == 1 and "Remv" not in done.stdout and "Nothing was removed" in done.stderr
