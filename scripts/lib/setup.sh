# shellcheck shell=bash
# What the scripts share: installing packages and building. All of it prints to stderr alone.
#
#   CLIFFLESS_CMAKE_OPTIONS     options for CMake, such as -DCLIFFLESS_CUDA=OFF
#   CMAKE_BUILD_PARALLEL_LEVEL  how many files to compile at once; by default one for each core

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=$root/build
python_venv=$root/.cache/python-venv
python_options=()

# In a|b|c any one will do, and the first is the one to install.
build_packages=(
  g++ cmake ninja-build pkg-config git
  'libopenblas-openmp-dev|libopenblas-pthread-dev|libopenblas-serial-dev'
  libssl-dev libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev libgmp-dev
  libzstd-dev liblz4-dev
)

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

# Prints the path of a program of the CUDA toolkit, looking where CMake looks for nvcc.
find_cuda_program() {
  PATH=$PATH:${CUDA_HOME:+$CUDA_HOME/bin:}${CUDA_PATH:+$CUDA_PATH/bin:}/usr/local/cuda/bin \
    command -v "$1"
}

# A program counts however it was installed.
is_installed() {
  local choices choice
  IFS='|' read -ra choices <<<"$1"
  for choice in "${choices[@]}"; do
    has_command "${choice%-build}" && return 0
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$choice" 2>/dev/null) =~ (^|$'\n')installed ]] &&
      return 0
  done
  return 1
}

install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("${package%%|*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! has_command apt-get; then
    say "there is no apt-get here, so I assume that you have the likes of: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    has_command sudo || die "please run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}${as_root:+ (with sudo)}"
  # One unreachable source fails the update, but seldom the installation.
  "${as_root[@]}" apt-get update -qq >&2 || say "going on with the package lists that there are"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# make_venv DIRECTORY REQUIREMENT...
make_venv() {
  local venv=$1 wanted=${*:2}
  [[ -e $venv/pinned && $(<"$venv/pinned") == "$wanted" ]] && return 0
  install_missing python3-venv
  say "installing $wanted in $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
  echo "$wanted" >"$venv/pinned"
}

# make_test_venv DIRECTORY [REQUIREMENT...]
make_test_venv() {
  local requirements
  mapfile -t requirements < <(grep -v '^#' "$root/tests/python/requirements.txt")
  make_venv "$1" "${requirements[@]}" "${@:2}"
}

# Has the next configuration build the Python package, with all that its tests and linters need.
include_python() {
  install_missing python3-dev
  make_test_venv "$python_venv"
  python_options=(-DCLIFFLESS_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python_venv/bin/python")
}

mention_missing_cuda() {
  [[ -n ${CUDACXX-} ]] || find_cuda_program nvcc >/dev/null && return 0
  if [[ -e /dev/nvidiactl ]] || nvidia-smi -L &>/dev/null; then
    say "this machine has an NVIDIA GPU but no nvcc, so only the CPU will be used." \
      "For the GPU, install the CUDA toolkit (12.0 or newer) and delete $build_dir."
  fi
}

configure() {
  local options
  install_missing "${build_packages[@]}"
  mention_missing_cuda
  read -ra options <<<"${CLIFFLESS_CMAKE_OPTIONS-}"
  options=("${python_options[@]}" "${options[@]}")
  # What is built here runs here, where fmt is installed. Its headers alone cost seconds a file.
  [[ -e $build_dir/build.ninja || -e $build_dir/Makefile ]] ||
    options=(-DCLIFFLESS_SHARED_FMT=ON "${options[@]}")
  if ((${#options[@]} > 0)); then
    # Unlike -G, the variable leaves a directory that was set up in another way as it is.
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build_dir" "${options[@]}" >&2
  fi
}

# build TARGET...
build() {
  configure
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}
