#!/usr/bin/env bash
# Builds a static PETSc without MPI from the source archive $1, and puts it in the new folder $2.
set -euo pipefail
source=$2.partial
rm -rf "$source"
mkdir -p "$source"
tar -xzf "$1" -C "$source" --strip-components=1
cd "$source"

export PETSC_DIR=$PWD PETSC_ARCH=built
# Each function gets a section of its own, so that the linker can drop those that nothing calls.
flags="-O2 -fPIC -ffunction-sections -fdata-sections"
/usr/bin/python3 configure --with-mpi=0 --with-cc=gcc --with-cxx=g++ --with-fc=0 --with-x=0 \
  --with-debugging=0 --with-shared-libraries=0 --with-blaslapack-lib=-lopenblas \
  COPTFLAGS="$flags" CXXOPTFLAGS="$flags"
rm -r src/{snes,ts,tao}/* # divfree uses only the linear solvers.
make -f gmakefile -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" libs

mkdir installed
cp -r LICENSE include built/include built/lib/libpetsc.a installed
mv installed "$2"
rm -rf "$source"
