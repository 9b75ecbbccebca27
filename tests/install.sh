#!/bin/bash
# Builds and runs the example project against the tarball and the .deb, each unpacked under an awkward name.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset LIBRARY_PATH LD_LIBRARY_PATH WARPFOLD_PLUGIN WARPFOLD_EMULATOR
compiler=clang++-$default_llvm
passed=0 failed=0

scripts/dist.sh "$work/dist"
cd "$work"
tarball="$work/from tarball é" deb="$work/from deb/usr"
mkdir "$tarball"
tar -xzf dist/*.tar.gz -C "$tarball" --strip-components=1
dpkg -x dist/*.deb "from deb"
cp -r "$tarball/share/doc/warpfold/examples/cmake-project" project

configure() { cmake -S project -B "$1" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER="$compiler" "${@:2}"; }

example_runs() {
  rm -rf build
  configure build -DCMAKE_PREFIX_PATH="$1" -DWARPFOLD_EMULATOR=ON
  cmake --build build --verbose | grep -F -- "-fpass-plugin=$1/lib/warpfold/libwarpfold-$default_llvm.so"
  ctest --test-dir build --output-on-failure --no-tests=error
}

# A project that knows nothing of Warpfold: wrong as it is, right with the launcher.
launcher_fixes_a_build() {
  local flags
  mkdir plain
  cp project/tally.cpp plain/
  printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p CXX)' 'add_executable(tally tally.cpp)' \
    >plain/CMakeLists.txt
  flags="$("$tarball/bin/warpfold" flags "$compiler" --offload openmp --no-plugin --emulator) -O1 -w"
  cmake -S plain -B plain/build -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_FLAGS="$flags"
  cmake --build plain/build
  if "$tarball/bin/warpfold-check" exec -- plain/build/tally; then return 1; fi
  cmake plain/build -DCMAKE_CXX_COMPILER_LAUNCHER="$tarball/bin/warpfold;run;--;ccache"
  CCACHE_DIR=$work/ccache cmake --build plain/build --clean-first
  "$tarball/bin/warpfold-check" exec -- plain/build/tally | grep RIGHT
}

each_clang_gets_its_plugin() {
  local major
  for major in "${tested_llvm[@]}"; do
    "$tarball/bin/warpfold" flags "clang++-$major" >flags.rsp
    grep -F "$tarball/lib/warpfold/libwarpfold-$major.so" flags.rsp
    "clang++-$major" @flags.rsp -c project/tally.cpp -o tally.o
  done
}

refuses_other_compilers() {
  if configure gcc-build -DCMAKE_PREFIX_PATH="$tarball" -DCMAKE_CXX_COMPILER=g++ 2>errors; then return 1; fi
  grep "plugin for clang" errors
}

does_not_name_the_checkout() { ! grep -rlF "$root/" "$tarball"; }

uninstalls_cleanly() {
  DESTDIR='' PREFIX=$tarball "$root/scripts/install.sh" --remove
  ! find "$tarball" -type f | grep .
}

check() {
  local name=$1 status
  # As a condition, the subshell would ignore set -e.
  set +e
  (
    set -e
    "${@:2}"
  ) >log 2>&1
  status=$?
  set -e
  if ((status == 0)); then
    echo "ok      $name"
    passed=$((passed + 1))
  else
    echo "FAILED  $name"
    sed 's/^/    /' log
    failed=$((failed + 1))
  fi
}

check "the example runs with the tarball" example_runs "$tarball"
check "the example runs with the .deb" example_runs "$deb"
check "the launcher fixes a CMake build, beside ccache" launcher_fixes_a_build
check "each clang gets its plugin" each_clang_gets_its_plugin
check "the doctor finds no problem" "$tarball/bin/warpfold" doctor
check "the CMake package refuses other compilers" refuses_other_compilers
check "no installed file names the checkout" does_not_name_the_checkout
check "uninstalling leaves no file" uninstalls_cleanly

echo "$passed passed, $failed failed"
((failed == 0))
