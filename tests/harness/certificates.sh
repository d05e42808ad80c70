#!/bin/bash
# Makes, in the current folder: the authorities ca and other-ca, a certificate from each for localhost (ca's is
# `server`, the other's `other`), and `client`. Each has a .pem and a .key.
set -euo pipefail

new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)

certificate() {
    openssl req -x509 "${new_key[@]}" -CA "$2.pem" -CAkey "$2.key" -subj "/CN=$1" -keyout "$1.key" -out "$1.pem" \
        -addext basicConstraints=CA:FALSE -addext "subjectAltName=$3"
}

for authority in ca other-ca; do
    openssl req -x509 "${new_key[@]}" -subj "/CN=$authority" -keyout $authority.key -out $authority.pem
done
certificate server ca DNS:localhost
certificate other other-ca DNS:localhost
certificate client ca DNS:client
