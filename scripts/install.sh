#!/bin/bash
# Copies what is built to $DESTDIR$PREFIX, or with --remove takes it away. No file records the prefix, so the tree
# may be moved.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prefix=${PREFIX:-/usr/local}
# Some shells leave the tilde of PREFIX=~/x alone.
prefix=${DESTDIR:-}${prefix/#\~\//$HOME/}
completions=(bash:share/bash-completion/completions/warpfold zsh:share/zsh/site-functions/_warpfold
  fish:share/fish/vendor_completions.d/warpfold.fish)

if [[ ${1:-} == --remove ]]; then
  rm -rf "$prefix"/{bin/warpfold,bin/warpfold-check,lib/warpfold,lib/cmake/Warpfold,share/doc/warpfold}
  for entry in "${completions[@]}"; do rm -f "$prefix/${entry#*:}"; done
  exit
fi

if ! mkdir -p "$prefix" || [[ ! -w $prefix ]]; then
  die "cannot write to $prefix: choose another place, as in 'make install PREFIX=\$HOME/.local'"
fi
umask 022

install -D --strip -t "$prefix/bin" "$target/release/warpfold" "$target/release/warpfold-check"
install -D --strip -m 644 -t "$prefix/lib/warpfold" "$target/release/libwarpfold_emulator.so"
plugins=()
for major in "${supported_llvm[@]}"; do
  if can_build_for "$major"; then
    install --strip -m 644 "$(target_for "$major")/release/libwarpfold.so" "$prefix/lib/warpfold/libwarpfold-$major.so"
    plugins+=("$major")
  fi
done

install -D -m 644 -t "$prefix/lib/cmake/Warpfold" cmake/WarpfoldConfig.cmake
sed "s/@VERSION@/$version/" cmake/WarpfoldConfigVersion.cmake.in \
  >"$prefix/lib/cmake/Warpfold/WarpfoldConfigVersion.cmake"

for entry in "${completions[@]}"; do
  "$target/release/warpfold" completions "${entry%%:*}" | install -D -m 644 /dev/stdin "$prefix/${entry#*:}"
done
install -D -m 644 -t "$prefix/share/doc/warpfold" README.md LICENSE
install -D -m 644 -t "$prefix/share/doc/warpfold/docs" docs/*.md
install -D -m 644 -t "$prefix/share/doc/warpfold/examples/cmake-project" examples/cmake-project/{CMakeLists.txt,*.cpp}

echo "Installed Warpfold $version for LLVM ${plugins[*]} in $prefix"
