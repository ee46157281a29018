#!/bin/sh
# Makes, in the current folder, a CA and the certificates of a broker and of any clients.
# Usage: certificates.sh HOST [USER]...    HOST is the name or address that clients will use.
set -eu
host=${1:?usage: certificates.sh HOST [USER]...}
shift
umask 077
new_key="-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"

# Whoever holds ca.key can pass for the broker or for any user: keep it off the robot.
[ -f ca.pem ] || openssl req -x509 $new_key -keyout ca.key -out ca.pem -days 3650 \
    -subj "/CN=gda CA" -addext keyUsage=critical,keyCertSign

issue() {
    openssl req $new_key -keyout "$1.key" -out "$1.csr" -subj "/CN=$1"
    printf 'authorityKeyIdentifier=keyid\n%b\n' "$2" > "$1.ext"
    openssl x509 -req -in "$1.csr" -extfile "$1.ext" -CA ca.pem -CAkey ca.key -CAcreateserial \
        -days 825 -out "$1.pem"
    rm "$1.csr" "$1.ext"
}

case $host in
    *:*) kind=IP ;;
    *[!0-9.]*) kind=DNS ;;
    *) kind=IP ;;
esac
issue broker "extendedKeyUsage=serverAuth\nsubjectAltName=$kind:$host"
for user; do
    issue "$user" extendedKeyUsage=clientAuth
done
chmod a+r ./*.pem
