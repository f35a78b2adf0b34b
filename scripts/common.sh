# shellcheck shell=bash
# What the scripts share: installing the distribution's packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CROSSTALK_BUILD:-$root/build}

# shellcheck disable=SC2034  # used by the scripts that source this file
build_packages=(
    g++ cmake make ccache iproute2 openmpi-bin libopenmpi-dev libhdf5-dev libfmt-dev libcli11-dev
    libtomlplusplus-dev nlohmann-json3-dev libboost-math-dev pkg-config libmetis-dev libmnl-dev
    libhwloc-dev libibverbs-dev ibverbs-providers libucx-dev libgraphviz-dev
    libprotobuf-dev protobuf-compiler libdeflate-dev
)
# shellcheck disable=SC2034
unit_test_packages=(libgtest-dev libgmock-dev libbenchmark-dev)
# shellcheck disable=SC2034
guest_packages=(qemu-system-x86 busybox-static cpio kmod iproute2 ibverbs-providers)

say() { echo "${0##*/}: $*" >&2; }

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }
has_guest_kernel() { is_debian && [[ $(uname -m) == x86_64 ]]; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# Installs those of the named packages that are missing, saying so first.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed; it needs the likes of: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "packages are missing and there is no sudo; as root, run: apt-get install ${missing[*]}"
            exit 1
        fi
        as_root=(sudo)
    fi
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=900 \
        install --no-install-recommends "${missing[@]}" >&2
}

# Builds one target. Further arguments go to CMake.
build_target() {
    local target=$1
    shift
    say "building in $build"
    cmake -S "$root" -B "$build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "$@" >&2
    cmake --build "$build" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# Gives "-22" where the distribution has that Clang. Its clang-tidy passes over system headers, which
# makes it several times as fast; and Clang before 16 cannot compile the standard library's ranges.
clang_suffix() { if apt-cache show clang-22 >/dev/null 2>&1; then echo -22; fi; }

# Builds one target with Clang, ASan and UBSan, in a folder of its own that `build` then names.
build_sanitized() {
    local folder=$1 suffix
    shift
    suffix=$(clang_suffix)
    install_missing "${build_packages[@]}" "${unit_test_packages[@]}" "clang$suffix" \
        "libclang-rt$suffix-dev" "llvm$suffix"
    build=$build/$folder
    build_target "$@" -DCMAKE_CXX_COMPILER="clang++$suffix" -DCROSSTALK_{TESTS,SANITIZE,WERROR}=ON \
        -DCROSSTALK_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
}

new_results_folder() {
    local parent=${CROSSTALK_DEMO:-$root/demo}
    mkdir -p "$parent"
    mktemp -d "$parent/$(date +%F-%H%M%S)-XXX"
}
