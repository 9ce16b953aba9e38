#!/usr/bin/env bash
# Builds the self-contained wheel for the interpreter $1 into dist/. ./run wheel calls this.
set -euo pipefail
python=$1
here=$(dirname "$0")
kept=$(realpath -m "${DIVFREE_WHEEL_FOLDER:-build-manylinux}")
tag=$("$python" -c 'import sys; print(sys.implementation.cache_tag)')

tools=$kept/tools-$tag
"$python" -m venv "$tools"
PATH=$tools/bin:$PATH
pip install -q -r "$here/requirements.txt"

petsc=$kept/petsc-3.18.5
if [[ ! -d $petsc ]]; then
  # PETSc's scripts need Debian's Python, since later ones lack a module that they import.
  /usr/bin/python3 -m venv "$kept/download"
  "$kept/download/bin/pip" download -q --no-deps --no-binary petsc --dest "$kept" petsc==3.18.5
  sha256sum --check --quiet \
    <<<"df73ae13a4c5758325a9d69350cac423742657d8a8fc5782504b0e469ce46499 $petsc.tar.gz"
  "$here/petsc.sh" "$petsc.tar.gz" "$petsc"
fi

rm -rf "$kept/unrepaired-$tag"
CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} \
  pip wheel -q --no-build-isolation --no-deps --wheel-dir "$kept/unrepaired-$tag" . \
  --config-settings=build-dir="$kept/build-$tag" \
  --config-settings=cmake.define.DIVFREE_SERIAL_PETSC="$petsc"
auditwheel repair --plat "manylinux_2_34_$(uname -m)" --wheel-dir dist "$kept/unrepaired-$tag"/*.whl
