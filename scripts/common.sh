# shellcheck shell=bash
# What the scripts share: installing the distribution's packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${CROSSTALK_BUILD:-$root/build}")

build_packages=(
    g++ cmake make ccache iproute2 openmpi-bin libopenmpi-dev libhdf5-dev libfmt-dev libcli11-dev
    libtomlplusplus-dev nlohmann-json3-dev libboost-math-dev pkg-config libmetis-dev
    libhwloc-dev libibverbs-dev ibverbs-providers libucx-dev libgraphviz-dev
    libprotobuf-dev protobuf-compiler libdeflate-dev libisal-dev libcereal-dev zlib1g-dev
    libyaml-cpp-dev
)
unit_test_packages=(libgtest-dev libgmock-dev libbenchmark-dev)
guest_packages=(qemu-system-x86 busybox-static cpio kmod xz-utils iproute2 ibverbs-providers)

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
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# Builds one target. Further arguments go to CMake.
build_target() {
    local target=$1
    shift
    say "building in $build"
    cmake -S "$root" -B "$build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "$@" >&2
    cmake --build "$build" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

choose_test_packages() {
    test_packages=("${unit_test_packages[@]}" hdf5-tools python3-h5py python3-pytest
        python3-selenium python3-pandas libsimgrid-dev dpkg-dev file patchelf busybox-static
        ibsim-utils opensm infiniband-diags)
    # Ubuntu ships Chromium only as a snap, which is not for a test script to install.
    if is_debian; then test_packages+=(chromium chromium-driver fonts-dejavu-core); fi
    if has_guest_kernel; then test_packages+=("${guest_packages[@]}" tcpdump perftest); fi
}

# Clang 22 where the distribution has it. Its clang-tidy passes over system headers, which makes it
# several times as fast, and Clang before 16 cannot compile the standard library's ranges.
choose_clang_packages() {
    # A new machine may have no package lists yet.
    apt-cache show clang >/dev/null 2>&1 || install_missing "${build_packages[@]}"
    clang_suffix=
    if apt-cache show clang-22 >/dev/null 2>&1; then clang_suffix=-22; fi
    clang_packages=("${unit_test_packages[@]}" "clang$clang_suffix" "libclang-rt$clang_suffix-dev"
        "llvm$clang_suffix")
    # shellcheck disable=SC2034
    lint_packages=("${unit_test_packages[@]}" git clang-format "clang-tidy$clang_suffix" shellcheck
        flake8 mypy python3-numpy)
}

# Builds one target with Clang, ASan and UBSan, in a folder of its own that `build` then names.
# Subfolders stay apart, as in a user's build. CI's other builds join them, which hides a missing
# #include.
build_sanitized() {
    build=$build/$1
    shift
    choose_clang_packages
    install_missing "${build_packages[@]}" "${clang_packages[@]}"
    build_target "$@" -DCMAKE_CXX_COMPILER="clang++$clang_suffix" -DCROSSTALK_{CUDA,ISAL}=OFF \
        -DCROSSTALK_{TESTS,SANITIZE,WERROR}=ON -DCROSSTALK_JOIN_SUBFOLDERS=OFF \
        -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
}

new_results_folder() {
    local parent=${CROSSTALK_DEMO:-$root/demo}
    mkdir -p "$parent"
    mktemp -d "$parent/$(date +%F-%H%M%S)-XXX"
}
