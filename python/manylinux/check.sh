#!/usr/bin/env bash
# Installs the wheel $1 in a minimal Debian, of the release $2, and runs check.py there. Needs root
# and debootstrap. Debian 12 (bookworm) has Python 3.11, and Debian 13 (trixie) has 3.13.
set -euo pipefail
wheel=$1
release=${2:-bookworm}
root=$(realpath -m "${DIVFREE_WHEEL_FOLDER:-build-manylinux}")/$release

if [[ ! -d $root ]]; then
  rm -rf "$root.partial"
  debootstrap --variant=minbase --include=python3-venv "$release" "$root.partial" >/dev/null
  mv "$root.partial" "$root"
fi
inside() { env -i PATH=/usr/sbin:/usr/bin chroot "$root" "$@"; }
unwanted='openmpi|mpich|petsc|openblas|udunits|^(gcc|g\+\+|clang)$'
if inside dpkg-query -W -f '${Package}\n' | grep -E "$unwanted"; then
  echo "$root is not minimal" >&2
  exit 1
fi

# The dependencies are fetched from outside, so that the new system needs no network.
rm -rf "$root/check"
mkdir "$root/check"
cp "$(dirname "$0")/check.py" "$root/check"
/usr/bin/python3 -m venv "$root/../download"
glibc=$(inside getconf GNU_LIBC_VERSION)
mapfile -t platforms < <(seq -f "--platform=manylinux_2_%g_$(uname -m)" 17 "${glibc##*.}")
"$root/../download/bin/pip" download -q --only-binary :all: --dest "$root/check" "${platforms[@]}" \
  --python-version "$(inside python3 -c 'import platform; print(platform.python_version())')" \
  "${wheel}[xarray]"
inside python3 -m venv /check/env
inside /check/env/bin/pip install -q --no-compile --no-index --find-links /check 'divfree[xarray]'
inside /check/env/bin/python /check/check.py
