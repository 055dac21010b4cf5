# shellcheck shell=bash
# Installing the Debian packages that ./dev needs, on a host that may be running a centre's own Slurm.

is_installed() {
  [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Debian's Slurm would remove SchedMD's packages, and overwrite or hide one that was built by hand.
has_own_slurm() {
  local pair
  for pair in sacctmgr:slurm-client slurmctld:slurmctld slurmd:slurmd slurmdbd:slurmdbd; do
    command -v "${pair%:*}" >/dev/null && ! is_installed "${pair#*:}" && return
  done
  is_installed slurm-smd
}

missing_packages() {
  local package
  for package; do
    is_installed "$package" || { [[ $package == *slurm* ]] && has_own_slurm; } || echo "$package"
  done
}

add_packages() {
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove --no-upgrade "$@" ||
    { echo "Nothing was removed. Install what is missing by hand, or use another host: $*" >&2 && return 1; }
}

# Runs as root. The servers are only wanted for their programs, so none may start, now or at the next boot.
install_packages() {
  local policy=/usr/sbin/policy-rc.d package service
  if [[ ! -e $policy ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
  fi
  apt-get update -qq
  add_packages "$@" >/dev/null
  for package; do
    service=${package%-server} service=${service/openssh/ssh}
    if [[ -d /run/systemd/system && -e /lib/systemd/system/$service.service ]]; then
      systemctl disable --quiet "$service"
    fi
  done
}

need() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" bash -ec "$(declare -f add_packages install_packages); install_packages \"\$@\"" - "${missing[@]}"
}
