#!/bin/sh
# Builds libwavesym, and installs it with its header and its pkg-config and CMake files.
# For Linux; needs cargo, a C compiler and GNU binutils.
set -eu

usage="usage: install.sh [--prefix DIR] [--libdir DIR] [--profile NAME]
  --prefix DIR     where to install [default: /usr/local]; \$DESTDIR goes before it
  --libdir DIR     the libraries' folder inside the prefix [default: lib]
  --profile NAME   the cargo profile [default: release]"
fail() { printf 'install.sh: %s\n%s\n' "$1" "$usage" >&2 && exit 2; }

prefix=/usr/local libdir=lib profile=release
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) echo "$usage" && exit ;;
    --*=*) option=${1%%=*} value=${1#*=} && shift ;;
    --*) option=$1 value=${2:-} && shift $(($# > 1 ? 2 : 1)) ;;
    *) fail "$1 is not an option" ;;
    esac
    case $option in
    --prefix) prefix=$value ;;
    --libdir) libdir=${value%/} ;;
    --profile) profile=$value ;;
    *) fail "$option is not an option" ;;
    esac
    [ -n "$value" ] || fail "$option needs a value"
done
case $prefix in \~/*) prefix=$HOME/${prefix#*/} ;; esac # Shells leave the ~ in --prefix=~/x.
case /$libdir/ in *//* | */../* | */./*) fail "--libdir is a folder inside the prefix, such as lib64" ;; esac

here=$(cd "$(dirname "$0")" && pwd)
include=${DESTDIR:-}$prefix/include lib=${DESTDIR:-}$prefix/$libdir
install -d "$include" "$lib/pkgconfig" "$lib/cmake/wavesym"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

version=$(cargo pkgid --manifest-path "$here/Cargo.toml" | sed 's/.*[#@]//')
case $version in 0.*) abi=${version%.*} ;; *) abi=${version%%.*} ;; esac

# Without the Rust library among the crate types, the profile's link-time optimisation applies.
# It is never unloaded, since threads that have called it run some of its code when they end.
cargo rustc --manifest-path "$here/Cargo.toml" --locked --profile "$profile" \
    --crate-type cdylib,staticlib --message-format json-render-diagnostics \
    -- -C "link-arg=-Wl,-z,nodelete,-soname,libwavesym.so.$abi" >"$work/messages"
built=$(sed -n 's/.*"\([^"]*libwavesym_capi\)\.so".*/\1/p' "$work/messages")

# An archive from rustc exports all of Rust's runtime, and zstd, which a program may have its own
# copies of. As one object, it can hide them.
# shellcheck disable=SC2046 # An option for each function.
ld -r --force-group-allocation --gc-sections -o "$work/wavesym.o" \
    $(nm -D --defined-only "$built.so" | sed 's/.* /-u /') "$built.a"
objcopy --wildcard --keep-global-symbol 'wavesym_*' --remove-section '.llvm*' "$work/wavesym.o"
ar rcsD "$work/libwavesym.a" "$work/wavesym.o"

# These find the prefix from where they lie, so an installation can be moved.
up=$(echo "$libdir" | sed 's|[^/][^/]*|..|g')
for template in "$here"/templates/*.in; do
    sed "s|@VERSION@|$version|g; s|@ABI@|$abi|g; s|@UP@|$up|g" "$template" \
        >"$work/$(basename "$template" .in)"
done

install -m 644 "$here/include/wavesym.h" "$include"
install -m 644 "$work/libwavesym.a" "$lib"
install -m 755 "$built.so" "$lib/libwavesym.so.$version"
ln -sf "libwavesym.so.$version" "$lib/libwavesym.so.$abi"
ln -sf "libwavesym.so.$abi" "$lib/libwavesym.so"
install -m 644 "$work/wavesym.pc" "$lib/pkgconfig"
install -m 644 "$work"/*.cmake "$lib/cmake/wavesym"
echo "installed libwavesym $version in ${DESTDIR:-}$prefix"
