#!/bin/bash
# deb.sh BUILD VERSION: makes BUILD/ttlguard_VERSION_ARCH.deb from BUILD/ttlguard.
set -euo pipefail
umask 022

build=$1 version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

make -s install BUILD="$build" DESTDIR="$root" PREFIX=/usr UNITDIR=/lib/systemd/system
strip "$root/usr/bin/ttlguard"
gzip -9n "$root/usr/share/man/man1/ttlguard.1"
mv "$root/usr/share/doc/ttlguard/LICENSE" "$root/usr/share/doc/ttlguard/copyright"
install -D -m 644 -t "$root/etc/ttlguard" config/ttlguard.yaml

# dpkg-shlibdeps insists on a source package's layout.
mkdir "$root/DEBIAN" "$work/debian"
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O root/usr/bin/ttlguard 2>/dev/null)

echo /etc/ttlguard/ttlguard.yaml >"$root/DEBIAN/conffiles"
cat >"$root/DEBIAN/control" <<CONTROL
Package: ttlguard
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The ttlguard project <root@localhost>
Section: database
Priority: optional
Depends: ${libraries#shlibs:Depends=}
Recommends: ca-certificates, tzdata
Description: transparent Redis and Valkey proxy that enforces expiry
 Gives writes the expiry that key-pattern rules ask for, and finds and fixes
 keys that lack one.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$build"
