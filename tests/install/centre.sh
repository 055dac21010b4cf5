#!/bin/bash
# centre.sh package|source: runs inside a booted throwaway Debian, as a centre's admin who follows the manual.
# /input holds this folder, two pages of the manual, and the packages or a git repository.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl -n 30 --no-pager -u "allot*" -u "slurm*"' ERR
export HOME=/root DEBIAN_FRONTEND=noninteractive
etc=/etc/allot

eventually() {
  for _ in {1..240}; do
    "$@" &>/dev/null && return
    sleep 0.5
  done
  "$@"
}

# manual PAGE N: the page's Nth block of commands, for this installation's folder of settings.
manual() {
  local commands
  commands=$(awk -v wanted="$2" '/^```/ { inside = $0 == "```sh" && ++seen == wanted; next } inside' "/input/$1.md")
  echo "$commands"
  eval "${commands//\/etc\/allot/$etc}"
}

start_slurm() {
  # Slurm resolves no name on a host whose only address is 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
  install -m 644 /input/slurm.conf /etc/slurm
  install -m 600 -o slurm /input/slurmdbd.conf /etc/slurm
  systemctl start munge mariadb
  mariadb -e 'create database slurm_acct_db; create user slurm@localhost identified via unix_socket;
    grant all on slurm_acct_db.* to slurm@localhost'
  systemctl restart slurmdbd
  eventually sacctmgr -i add cluster rorqual
  useradd ada
  sacctmgr -i add account physics GrpTRESMins=billing=60000 >/dev/null
  sacctmgr -i add user ada account=physics >/dev/null
  systemctl restart slurmctld slurmd postgresql
}

has_used() {
  allot balance physics --json | grep -E "\"used\": ?\"$1\""
}

# Each second of this job costs (16 + 8 * 0.25) / 3600, so 0.005.
charged_s=0
charge_a_job() {
  local job
  eventually runuser -u ada -- sbatch --test-only --wrap true
  job=$(runuser -u ada -- sbatch --parsable --wait -D / -o /dev/null -c 16 --mem 8G --wrap 'sleep 2')
  eventually sh -c "sacct -nX -j $job -o end | grep -q :"
  charged_s=$((charged_s + $(sacct -nXP -j "$job" -o elapsedraw)))
  eventually has_used "$(used)"
}

used() {
  awk -v seconds="$charged_s" 'BEGIN { print seconds * 0.005 }'
}

daemon() {
  systemctl show --value -p "$1" allotd
}

set_up_and_use() {
  for block in 2 3 4 5 6; do manual install "$block"; done
  charge_a_job
  echo "A researcher, signed in by MUNGE:"
  runuser -u ada -- env -u ALLOT_TOKEN HOME=/ allot balance | grep physics
  systemctl start allot-audit.service
  echo "The audit where it may not ask the kernel who listens:"
  mkdir -p /run/systemd/system/allot-audit.service.d
  printf '[Service]\nRestrictAddressFamilies=~AF_NETLINK\n' >/run/systemd/system/allot-audit.service.d/strict.conf
  systemctl daemon-reload
  systemctl start allot-audit.service
  man allotd.conf | grep poll_seconds
}

try_the_unit() {
  local process
  process=$(daemon MainPID)
  grep -E '^Seccomp:\s+2' "/proc/$process/status"
  nsenter --target "$process" --mount test ! -w "$etc"
  test "$(daemon WatchdogTimestampMonotonic)" -gt 0
  systemctl reload allotd
  eventually sh -c 'journalctl -u allotd | grep reloaded'
  test "$(daemon MainPID)" = "$process"
  install -d -o allot -g slurm -m 2750 /var/lib/allot-submit
  printf 'enforce = on\nsubmit_file = /var/lib/allot-submit/stopped\n' >>"$etc/allotd.conf"
  systemctl restart allotd
  eventually runuser -u slurm -- cat /var/lib/allot-submit/stopped
}

is_stopped() {
  test "$(daemon ActiveState)" = inactive
}

restore() {
  manual operations 1
  charge_a_job
  manual operations 2
  eventually has_used "$(used)"
}

upgrade() {
  local package process
  mkdir /root/later
  for package in allot allotd; do
    dpkg-deb --raw-extract "$package"_*.deb "/root/$package"
    sed -i -e '/^Version:/s/$/.1/' -e 's/allot (= [^)]*/&.1/' "/root/$package/DEBIAN/control"
    dpkg-deb -Znone --build "/root/$package" /root/later
  done
  process=$(daemon MainPID)
  apt-get install -y -qq /root/later/*.deb
  test "$(daemon MainPID)" != "$process"
  charge_a_job
}

remove_and_return() {
  cp "$etc/allotd.conf" /root
  apt-get remove -y -qq allotd
  is_stopped
  apt-get purge -y -qq allotd allot
  test ! -e "$etc/allotd.conf"
  manual install 1
  is_stopped
  cp /root/allotd.conf "$etc"
  # Or the usage could come from there again.
  systemctl stop slurmdbd
  systemctl start allotd
  test "$ALLOT_TOKEN" = "$(cat /var/lib/allot/admin.token)"
  has_used "$(used)"
}

from_packages() {
  cp /input/*.deb .
  apt-get install -y -qq ./allot_*.deb
  test -z "$(ldd /usr/bin/allot | grep -e libpq -e libslurm -e libmicrohttpd || true)"
  manual install 1
  is_stopped
  test "$(daemon UnitFileState)" = disabled
  set_up_and_use
  try_the_unit
  restore
  upgrade
  remove_and_return
}

from_source() {
  etc=/opt/allot/etc/allot
  git clone -q file:///input/allot.git clone
  cd clone
  manual install 7
  echo '# The admin was here.' >>"$etc/allotd.conf"
  meson install --quiet -C build-install
  grep 'admin was here' "$etc/allotd.conf"
  cd ..
  rm -r clone
  set_up_and_use
  try_the_unit
}

mkdir -m 755 /srv/work
cd /srv/work
start_slurm
case $1 in
  package) from_packages ;;
  source) from_source ;;
esac
echo "PASSED: from $1"
