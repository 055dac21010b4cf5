# For EL9 and SLES 15. ./dev dist fills in the version, and puts this file at the top of the tarball:
#   rpmbuild -tb allot-VERSION.tar.gz
# --without daemon     only the command line
# --without slurm      no allot-slurm; use source = sacct
# --define 'slurm_prefix /opt/slurm'
%bcond_without daemon
%bcond_without slurm

%global unitdir %{_prefix}/lib/systemd/system
%global has_helper %{?with_daemon:%{?with_slurm:1}}%{nil}
%if 0%{?slurm_prefix:1}
# No package provides the library of a Slurm that was installed by hand.
%global __requires_exclude ^libslurm
%endif

Name:           allot
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Allocation ledger of an HPC centre - command line
License:        MIT
Group:          Applications/System
Source0:        allot-%{version}.tar.gz
BuildRequires:  gmp-devel
BuildRequires:  libcsv-devel
BuildRequires:  meson >= 0.63
BuildRequires:  munge-devel
BuildRequires:  pkgconfig(gio-unix-2.0) >= 2.68
BuildRequires:  pkgconfig(jansson) >= 2.14
BuildRequires:  pkgconfig(libcurl)
BuildRequires:  pkgconfig(zlib)
%if 0%{?suse_version}
# The default compiler of SLES 15 is gcc 7.
BuildRequires:  gcc13
Requires:       timezone
%else
BuildRequires:  gcc >= 11
Requires:       tzdata
%endif

%description
The commands for login nodes and admins. They talk to allotd over HTTP, and
need no library of Slurm or PostgreSQL.

%if %{with daemon}
%package -n allotd
Summary:        Allocation ledger of an HPC centre - daemon
Group:          System Environment/Daemons
BuildRequires:  pkgconfig(gnutls)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.71
BuildRequires:  pkgconfig(libpq) >= 13
BuildRequires:  pkgconfig(libsystemd)
Requires:       allot = %{version}-%{release}
Requires(pre):  /usr/sbin/useradd
Provides:       group(allot)
Provides:       user(allot)

%description -n allotd
allotd reads finished jobs from Slurm or PBS, prices them by the tariff of each
cluster, debits pools in PostgreSQL, and serves balances as JSON and as a
dashboard.
%endif

%if 0%{has_helper}
%package slurm
Summary:        Allocation ledger of an HPC centre - reader for slurmdbd
Group:          System Environment/Daemons
Requires:       allotd = %{version}-%{release}
%if ! 0%{?slurm_prefix:1}
BuildRequires:  slurm-devel
%endif

%description slurm
The helper through which allotd reads slurmdbd. It links libslurm, so build it
again after each upgrade of Slurm.
%endif

%prep
%setup -q

%build
export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" %{?suse_version:CC=gcc-13}
meson setup build --buildtype=plain --prefix=%{_prefix} --sysconfdir=%{_sysconfdir} --sbindir=%{_sbindir} \
  --libexecdir=%{_libexecdir} -Db_pie=true -Dtests=disabled -Dslurm_prefix=%{?slurm_prefix} \
  -Ddaemon=%{?with_daemon:enabled}%{!?with_daemon:disabled} -Dslurm=%{?with_slurm:enabled}%{!?with_slurm:disabled}
meson compile -C build

%install
DESTDIR=%{buildroot} meson install -C build --no-rebuild
install -D -m 644 -t %{buildroot}%{_mandir}/man1 dist/man/*.1
install -D -m 644 -t %{buildroot}%{_mandir}/man5 dist/man/allot.tariff.5
%if %{with daemon}
install -D -m 644 -t %{buildroot}%{_mandir}/man5 dist/man/allotd.conf.5
install -D -m 644 -t %{buildroot}%{_mandir}/man8 dist/man/allotd.8
install -d %{buildroot}/var/lib/allot
%endif
%if 0%{has_helper}
install -D -m 644 -t %{buildroot}%{_mandir}/man8 dist/man/allot-slurm.8
%endif
gzip -9n %{buildroot}%{_mandir}/man?/*
for name in %{?with_daemon:allotd} service-balance set-default-service; do
  ln -sf allot %{buildroot}%{_datadir}/bash-completion/completions/$name
done

%check
%{buildroot}%{_bindir}/allot tariff check contrib/sites/rorqual.tariff

%files
%license LICENSE
%dir %{_sysconfdir}/allot
%config(noreplace) %{_sysconfdir}/allot/client.conf
%{_bindir}/*
%{_datadir}/bash-completion/completions/*
%doc %{_datadir}/doc/allot
%{_mandir}/man1/*
%{_mandir}/man5/allot.tariff.5*

%if %{with daemon}
# The user stays after an erase: it owns the ledger in PostgreSQL, and its home holds admin.token.
%pre -n allotd
getent group allot >/dev/null || groupadd --system allot
getent passwd allot >/dev/null || useradd --system -g allot -d /var/lib/allot -s /sbin/nologin allot

# The first start fixes the time zone of the ledger, so it is left to the admin.
%preun -n allotd
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  systemctl disable --now allot-audit.timer allotd.service || :
fi

%posttrans -n allotd
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  systemctl try-restart allotd.service || :
fi

%files -n allotd
%license dist/chart.js.copyright
# The settings may hold a password.
%config(noreplace) %attr(640, root, allot) %{_sysconfdir}/allot/allotd.conf
%dir %attr(750, allot, allot) /var/lib/allot
%{_sbindir}/allotd
%{_datadir}/allot
%{unitdir}/*
%{_mandir}/man5/allotd.conf.5*
%{_mandir}/man8/allotd.8*
%endif

%if 0%{has_helper}
%files slurm
%{_libexecdir}/allot-slurm
%{_mandir}/man8/allot-slurm.8*
%endif

%changelog
* @DATE@ @MAINTAINER@ - @VERSION@-1
- See CHANGELOG.md.
