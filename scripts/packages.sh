#!/bin/bash
# The one list of what the project needs from Debian or Ubuntu.
#   packages.sh check GROUP...     names what is missing, and fails if anything is
#   packages.sh install GROUP...   installs what is missing
#   packages.sh libraries GROUP    prints the group's pkg-config modules
set -euo pipefail

# Presence is judged by what a package provides, so a copy from elsewhere counts.
needs() {
    cat <<'TABLE'
build  build-essential  program  cc
build  pkg-config       program  pkg-config
build  libevent-dev     library  libevent_core libevent_extra
build  libhiredis-dev   library  hiredis
build  libyaml-dev      library  yaml-0.1
build  libxxhash-dev    library  libxxhash
build  libjansson-dev   library  jansson
build  libssl-dev       library  openssl
build  uthash-dev       header   uthash.h
server redis-server     program  redis-server
server redis-tools      program  redis-cli
test   check            library  check
test   openssl          program  openssl
test   iproute2         program  ip
apps   python3-redis    python   redis
apps   python3-rq       python   rq
apps   python3-celery   python   celery
apps   python3-django-redis python django_redis
apps   ruby-sidekiq     program  sidekiq
apps   php-cli          program  php
apps   php-redis        php      redis
fuzz   clang            program  clang
fuzz   libclang-rt-dev  fuzzer   -
apps   nodejs           program  node
apps   npm              program  npm
deb    dpkg-dev         program  dpkg-shlibdeps
test   jq               program  jq
test   prometheus       program  promtool
lint   clang-format     program  clang-format
lint   clang-tidy       program  clang-tidy
lint   shellcheck       program  shellcheck
lint   mypy             program  mypy
bench  python3          program  python3
bench  time             program  /usr/bin/time
bench  openssl          program  openssl
bench  nutcracker       program  nutcracker
bench  haproxy          program  haproxy
TABLE
}

is_present() {
    case $1 in
    program) PATH=$PATH:/usr/sbin command -v "$2" >/dev/null ;;
    header) cc -E -include "$2" - </dev/null >/dev/null 2>&1 ;;
    python) /usr/bin/python3 -c "import $2" 2>/dev/null ;;
    php) php -m 2>/dev/null | grep -x "$2" >/dev/null ;;
    fuzzer) compgen -G "$(clang -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.fuzzer*" >/dev/null ;;
    library) pkg-config --exists "$2" 2>/dev/null ;;
    esac
}

action=$1
shift
if [[ $action == libraries ]]; then
    needs | awk -v group="$1" '$1 == group && $3 == "library" { $1 = $2 = $3 = ""; print }'
    exit
fi

missing=()
while read -r group package kind provides; do
    if [[ " $* " == *" $group "* ]] && ! is_present "$kind" "$provides"; then
        missing+=("$package")
    fi
done < <(needs)
((${#missing[@]})) || exit 0

if [[ $action == check ]] || ! command -v apt-get >/dev/null; then
    echo "Missing packages. On Debian or Ubuntu: sudo apt-get install ${missing[*]}" >&2
    exit 1
fi

echo "Installing missing packages: ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
