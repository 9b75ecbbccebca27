#!/bin/bash
# Packs what is built as a tarball and, where dpkg is at hand, a .deb: dist.sh [FOLDER], by default dist/.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

out=${1:-dist}
name=warpfold-$version-$(uname -m)-linux
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
mkdir -p "$out"

DESTDIR='' PREFIX=$stage/$name scripts/install.sh >/dev/null
tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$out/$name.tar.gz" "$name"
echo "$out/$name.tar.gz"

if ! has dpkg-deb; then
  echo "note: dpkg-deb not found, so no .deb was made" >&2
  exit
fi
architecture=$(dpkg --print-architecture)
mkdir -p "$stage/deb/DEBIAN"
mv "$stage/$name" "$stage/deb/usr"
mv "$stage/deb/usr/share/zsh/"{site-functions,vendor-completions}
cp LICENSE "$stage/deb/usr/share/doc/warpfold/copyright"
cat >"$stage/deb/DEBIAN/control" <<EOF
Package: warpfold
Version: $version
Architecture: $architecture
Maintainer: The Warpfold project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libgcc-s1, libstdc++6
Recommends: clang-$default_llvm, clang-tools-$default_llvm, llvm-$default_llvm, libomp-$default_llvm-dev
Description: LLVM plugin that makes C++ on NVIDIA GPUs right and fast
 Warpfold corrects and speeds up OpenMP offload and CUDA code built by clang.
 It comes with a compiler launcher, a CMake package and a result checker.
EOF
dpkg-deb --root-owner-group --build "$stage/deb" "$out/warpfold_${version}_$architecture.deb" >/dev/null
echo "$out/warpfold_${version}_$architecture.deb"
