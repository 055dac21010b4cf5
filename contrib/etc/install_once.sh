#!/bin/sh
# install_once.sh FOLDER FILE...: meson's own rules would overwrite an admin's settings at each install.
set -eu
folder=${DESTDIR-}$1
shift
for file; do
  [ -e "$folder/${file##*/}" ] || install -D -m 644 -t "$folder" "$file"
done
