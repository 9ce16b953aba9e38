# The core's numerical libraries and UDUNITS-2 for the self-contained wheel. They are linked
# statically and hidden, so that only what is called is shipped, and so that another PETSc or BLAS
# in the same process cannot be mistaken for them.

add_library(stand_ins STATIC ${CMAKE_CURRENT_LIST_DIR}/stand_ins.c)
target_compile_options(stand_ins PRIVATE -fPIC -fno-builtin)

# Each library comes before those that it calls.
set(petsc ${DIVFREE_SERIAL_PETSC})
add_library(static_libraries INTERFACE)
target_link_libraries(static_libraries INTERFACE
  ${petsc}/libpetsc.a -l:liblapacke.a -l:libopenblas.a -l:libgfortran.a -l:libquadmath.a
  -l:libudunits2.a -l:libexpat.a stand_ins)
target_link_options(static_libraries INTERFACE
  LINKER:--exclude-libs,ALL,--gc-sections,--no-undefined
  LINKER:--wrap=stdin,--wrap=stdout,--wrap=stderr)
foreach(name PkgConfig::PETSC PkgConfig::OPENBLAS udunits2::udunits2)
  add_library(${name} ALIAS static_libraries)
endforeach()

# PETSc has a stand-in for MPI that serves one process.
add_library(MPI::MPI_CXX INTERFACE IMPORTED)
target_include_directories(MPI::MPI_CXX INTERFACE ${petsc}/include ${petsc}/include/petsc/mpiuni)

install(DIRECTORY /usr/share/xml/udunits DESTINATION divfree)
add_compile_definitions(DIVFREE_BUNDLES_UNITS)

# The licences of all that is linked in, or that auditwheel copies in.
set(licences ${SKBUILD_METADATA_DIR}/licenses/bundled)
install(FILES ${petsc}/LICENSE DESTINATION ${licences} RENAME petsc)
foreach(package libeigen3-dev libexpat1 libfmt-dev libgfortran5 libgomp1 liblapacke libmuparser-dev
                libopenblas0-pthread libqhull-dev libudunits2-0 libudunits2-data)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${licences} RENAME ${package})
endforeach()
foreach(text Apache-2.0 GPL-3 LGPL-2.1 MPL-2.0)  # Debian's files refer to these.
  install(FILES /usr/share/common-licenses/${text} DESTINATION ${licences})
endforeach()
