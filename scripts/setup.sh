#!/bin/bash
# Installs what is missing for one purpose: setup.sh build | test | lint.
# System packages come from apt. The rest goes to ${XDG_CACHE_HOME:-~/.cache}/warpfold.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

ruff_version=0.17.8
mypy_version=2.5.0
cuda_packages=(cuda-version=12.4 cuda-nvcc-tools cuda-nvvm-impl cuda-cudart-dev cuda-cudart-static cuda-cccl
  cuda-crt-dev_linux-64 libcurand-dev)
lists_fresh=

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    die "sudo not found; as root, run: $*"
  fi
}

refresh_lists() {
  [[ $lists_fresh ]] || as_root apt-get update -qq
  lists_fresh=yes
}

apt_install() {
  if ! has apt-get; then
    echo "note: no apt here; make sure that you have the equivalents of Debian's $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  refresh_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

rust() {
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
  if ! has cargo && has apt-get; then
    # Debian's plain rustc is too old; these are its current builds.
    apt_install cargo-web rustc-web ca-certificates
  fi
  found=$(cargo --version | cut -d' ' -f2) || die "install Rust $needed or later: https://rustup.rs"
  printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet ||
    die "Rust $found is older than $needed: run 'rustup update', or install Debian's cargo-web and rustc-web"
}

# The libomp-N-dev packages conflict with one another, so never replace one: unpack the others in the cache.
openmp() {
  local major=$1 folder=$cache/openmp-$1 packages=("libomp-$1-dev") work archive
  if scripts/locate.sh openmp "$major" &>/dev/null; then return; fi
  has apt-get || die "install the OpenMP offload runtime of LLVM $major"
  if [[ $major == "$default_llvm" ]] && ! dpkg-query -W -f '${db:Status-Status}\n' 'libomp5-*' 2>/dev/null |
    grep -x installed >/dev/null; then
    apt_install "${packages[@]}"
    return
  fi
  echo "Unpacking the OpenMP runtime of LLVM $major in $folder"
  if ((major < 20)); then packages+=("libomp5-$major"); fi
  refresh_lists
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/unpack.XXXXXX")
  (cd "$work" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${packages[@]}")
  for archive in "$work"/*.deb; do dpkg -x "$archive" "$work/tree"; done
  rm -rf "$folder"
  mv "$work/tree" "$folder"
  rm -r "$work"
}

llvm() {
  apt_install "clang-$1" "clang-tools-$1" "libclang-$1-dev" "llvm-$1" "llvm-$1-dev" "llvm-$1-tools"
  openmp "$1"
}

cuda() {
  local conda environment=$cache/cuda-packages folder=$cache/cuda tool
  if scripts/locate.sh cuda &>/dev/null; then return; fi
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "no CUDA toolkit found. Set CUDA_PATH to one, or install micromamba, mamba or conda and run this again" \
      "to fetch CUDA's compiler tools from conda-forge. No GPU is needed."
  echo "Fetching CUDA's compiler tools into $environment"
  rm -rf "$environment" "$folder"
  "$conda" create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge "${cuda_packages[@]}"
  # Conda's layout is not the one clang expects. The tools are copies, because clang resolves a link to ptxas and
  # would then take the conda environment for the toolkit.
  mkdir -p "$folder/bin"
  for tool in ptxas nvlink fatbinary; do cp "$environment/bin/$tool" "$folder/bin/"; done
  ln -s "$environment"/targets/*-linux/include "$folder/include"
  ln -s "$environment"/targets/*-linux/lib "$folder/lib64"
  ln -s "$environment/nvvm" "$folder/nvvm"
}

linters() {
  apt_install clang-format-19 shellcheck git
  if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null; then
    if has rustup; then rustup component add rustfmt clippy; else apt_install rustfmt-web rust-web-clippy; fi
  fi
  if [[ $("$cache/python/bin/ruff" --version 2>/dev/null) != "ruff $ruff_version" ||
    $("$cache/python/bin/mypy" --version 2>/dev/null) != "mypy $mypy_version "* ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$cache/python"
    "$cache/python/bin/pip" install --quiet --disable-pip-version-check "ruff==$ruff_version" "mypy==$mypy_version"
  fi
}

purpose=${1:-}
[[ $purpose =~ ^(build|test|lint)$ ]] || die "usage: setup.sh build | test | lint"

apt_install g++ make python3 libffi-dev libzstd-dev zlib1g-dev
rust
llvm "$default_llvm"
if [[ $purpose != build ]]; then
  for major in "${tested_llvm[@]}"; do llvm "$major"; done
fi
case $purpose in
  build) cuda ;;
  test)
    apt_install cmake ccache
    cuda
    ;;
  lint) linters ;;
esac
