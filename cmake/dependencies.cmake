find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(QHULL REQUIRED IMPORTED_TARGET qhull_r)
if(DIVFREE_SERIAL_PETSC)  # ./run wheel sets this to the folder of its own PETSc.
  include(${PROJECT_SOURCE_DIR}/python/manylinux/dependencies.cmake)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
find_path(UDUNITS_INCLUDE_DIR udunits2.h PATH_SUFFIXES udunits2 REQUIRED)
find_library(UDUNITS_LIBRARY udunits2 REQUIRED)
add_library(udunits2::udunits2 UNKNOWN IMPORTED)
set_target_properties(udunits2::udunits2 PROPERTIES
  IMPORTED_LOCATION ${UDUNITS_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${UDUNITS_INCLUDE_DIR})
if(NOT DIVFREE_BUILD_PROGRAMS)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(LZF REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET zlib liblz4 liblzma)  # Those of .vtu files.

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "divfree needs parallel HDF5. Point HDF5_ROOT at one.")
endif()

# Only the XML writers: VTK's HDF module would load a second, serial HDF5.
find_package(VTK 9 QUIET COMPONENTS CommonCore CommonDataModel IOXML)
if(NOT VTK_FOUND)
  message(WARNING "VTK 9 was not found, so --vtk will be refused. VTK_DIR finds it.")
endif()
