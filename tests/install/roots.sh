# shellcheck shell=bash
# Fresh Debian systems in folders. They are kept in $ALLOT_ROOTS, which may be deleted between runs: every mount
# belongs to a container, and ends with it.
roots=${ALLOT_ROOTS:-/var/cache/allot-roots}

# enter ROOT [OPTION...] COMMAND...: the roots of one suite share their downloads.
enter() {
  systemd-nspawn --quiet --register=no --keep-unit --link-journal=no --console=pipe --timezone=off \
    --directory "$roots/$1" --machine "allot-$1" --hostname localhost \
    --bind "$roots/cache/${1%%-*}:/var/cache/apt/archives" --setenv DEBIAN_FRONTEND=noninteractive "${@:2}"
}

bootstrap() {
  local suite=$1 mirror
  [[ ! -d $roots/$suite ]] || return 0
  echo "Bootstrapping $suite in $roots"
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  mkdir -p "$roots/cache/$suite"
  unshare --mount debootstrap --variant=minbase --cache-dir="$roots/cache/$suite" "$suite" "$roots/$suite.new" \
    "${mirror:?apt knows no Debian mirror: run apt-get update}" >/dev/null
  mv "$roots/$suite.new" "$roots/$suite"
}

# need_root SUITE-PURPOSE PACKAGE...
need_root() {
  local root=$1 suite=${1%%-*}
  shift
  [[ $(cat "$roots/$root.packages" 2>/dev/null) != "$*" || ! -d $roots/$root ]] || return 0
  bootstrap "$suite"
  echo "Installing packages in $roots/$root"
  [[ -d $roots/$root ]] || { cp -aT "$roots/$suite" "$roots/$root.new" && mv "$roots/$root.new" "$roots/$root"; }
  enter "$root" sh -ec 'printf "#!/bin/sh\nexit 101\n" >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
    rm /usr/sbin/policy-rc.d' - "$@" >"$roots/$root.log" 2>&1 </dev/null || { tail "$roots/$root.log" >&2 && return 1; }
  echo "$*" >"$roots/$root.packages"
}

# check_install package|source ROOT: boots the root with no network, forgets all changes, and runs centre.sh in it.
check_install() {
  local input=$roots/input
  rm -rf "$input" && mkdir "$input"
  cp tests/install/{centre.sh,*.conf} docs/{install,operations}.md "$input"
  if [[ $1 == package ]]; then
    cp build-package/allot{,d}_*.deb "$input"
    enter "$2" --bind-ro "$input:/input" sh -ec \
      'apt-get update -qq; apt-get install -y -qq --download-only /input/*.deb' </dev/null >/dev/null
  else
    git -c safe.directory='*' clone -q --bare --no-hardlinks . "$input/allot.git"
  fi
  enter "$2" --bind-ro "$input:/input" --volatile=overlay --private-network --console=read-only --boot -- \
    systemd.run="'/input/centre.sh $1'" systemd.show_status=no
}

# test_install BUILD_PACKAGE...
test_install() {
  local centre=(mariadb-server man-db munge postgresql slurm-client slurmctld slurmd slurmdbd systemd-sysv)
  need_root bookworm-centre "${centre[@]}"
  check_install package bookworm-centre
  need_root bookworm-source "${centre[@]}" "$@" git
  check_install source bookworm-source
}

# test_newer_slurm PYTEST_ARGUMENT...: this host has 22.05, and the root trixie-slurm has 24.11.
# A container's own /tmp is in memory, and too small for the databases.
test_newer_slurm() {
  local in_trixie=(enter trixie-slurm --bind-ro "$PWD:/source" --chdir /source --setenv ALLOT_BUILD=/build
    --setenv PYTHONPATH=/source/tests --setenv ALLOT_TEST_NO_BROWSER=1 --bind "$roots/tmp:/tmp")
  rm -rf "$roots/tmp" && mkdir -m 1777 "$roots/tmp"
  "${in_trixie[@]}" sh -ec 'meson setup --reconfigure -Dslurm=enabled -Doptimization=0 /build >/dev/null
    ninja -C /build --quiet
    python3 -m pytest -q -p no:cacheprovider "$@"' - "$@" </dev/null
  ALLOT_ROOTS=$roots python3 tests/install/two_slurms.py "$roots/trixie-slurm" \
    bash -c '. tests/install/roots.sh && "$@"' - "${in_trixie[@]}"
}
