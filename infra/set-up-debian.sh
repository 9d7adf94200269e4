#!/usr/bin/env bash
# Installs the system programs that the tests use, on Debian or Ubuntu.
set -euo pipefail

missing=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
[ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
command -v chromium >/dev/null || command -v google-chrome >/dev/null || missing+=(chromium fonts-dejavu-core)
# The tests are quicker with it, and Ubuntu has no such package.
if grep -qx ID=debian /etc/os-release; then
  command -v chromium-headless-shell >/dev/null || missing+=(chromium-headless-shell)
fi
command -v dbus-daemon >/dev/null && command -v dbus-send >/dev/null || missing+=(dbus)
command -v gnome-keyring-daemon >/dev/null || missing+=(gnome-keyring)
[ -x /usr/lib/dovecot/imap ] && [ -x /usr/lib/dovecot/submission ] || missing+=(dovecot-imapd dovecot-submissiond)
command -v radicale >/dev/null || missing+=(radicale)
[ "${#missing[@]}" -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
# The tests start their own Dovecot. The package's would listen on every interface, and fails without IPv6.
if [ ! -e /etc/dovecot ]; then
  "${as_root[@]}" mkdir /etc/dovecot
  printf 'protocols =\nlisten = 127.0.0.1\n' | "${as_root[@]}" tee /etc/dovecot/local.conf >/dev/null
fi
"${as_root[@]}" apt-get update -q
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${missing[@]}"
