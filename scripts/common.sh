# shellcheck shell=bash
# Sourced by the other scripts, which then run from the top of the tree.

set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Prints the comment at the top of the calling script.
show_help() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$script"
}

usage_error() {
    printf '%s: %s\nTry "%s --help".\n' "${0##*/}" "$1" "$0" >&2
    exit 2
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; assuming that the likes of these are installed: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    # One unreachable third-party source fails the update, yet need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

build_libraries=(libsodium-dev libhwloc-dev libibverbs-dev libucx-dev libfabric-dev)
test_libraries=(libcmocka-dev libseccomp-dev)

# These two install the packages given as arguments too.
install_build_packages() {
    install_packages build-essential cmake ninja-build pkg-config help2man "${build_libraries[@]}" "$@"
}

install_test_packages() {
    install_build_packages "${test_libraries[@]}" abigail-tools iproute2 python3 file "$@"
}

install_guest_packages() {
    install_packages qemu-system-x86 busybox-static cpio kmod xz-utils zstd iproute2 ibverbs-providers
}

# configure FOLDER [CMAKE OPTION...]. A folder that exists keeps its generator.
configure() {
    local generator=()
    [[ -f $1/CMakeCache.txt ]] || generator=(-G Ninja)
    cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# build FOLDER [CMAKE OPTION...]
build() {
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)"
}
