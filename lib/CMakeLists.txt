# What needs VTK is compiled apart, so that a build can do without it.
file(GLOB vtk_sources CONFIGURE_DEPENDS divfree/io/vtk/*.cpp)
list(FILTER vtk_sources EXCLUDE REGEX "/export\\.cpp$")  # It only chooses between the others.
set(vtk_stand_in ${CMAKE_CURRENT_SOURCE_DIR}/divfree/io/vtk/absent.cpp)

# A library of every source in the given folders, so that a new scheme or layout is one new file.
function(add_divfree_library target export_name)
  list(TRANSFORM ARGN REPLACE "(.+)" "divfree/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(REMOVE_ITEM sources ${vtk_sources})
  add_library(${target} SHARED ${sources})
  add_library(divfree::${export_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${export_name} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

add_divfree_library(divfree_core core base metadata arrays geometry operators solve enforce check)
target_link_libraries(divfree_core
  PUBLIC MPI::MPI_CXX fmt::fmt
  PRIVATE PkgConfig::OPENBLAS ${LAPACKE_LIBRARY} PkgConfig::PETSC PkgConfig::MUPARSER
          PkgConfig::QHULL udunits2::udunits2 Eigen3::Eigen)
set_source_files_properties(divfree/base/session.cpp PROPERTIES
  COMPILE_DEFINITIONS DIVFREE_VERSION="${PROJECT_VERSION}")
# Square roots vectorise only if they need not set errno.
set_source_files_properties(divfree/check/figures/motion_meter.cpp
  divfree/check/figures/spectrum.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
if(NOT DIVFREE_BUILD_PROGRAMS)
  return()
endif()

add_divfree_library(divfree divfree io run programs)
target_link_libraries(divfree
  PUBLIC divfree::core
  PRIVATE hdf5::hdf5 hdf5::hdf5_hl PkgConfig::LZF PkgConfig::COMPRESSORS
          Eigen3::Eigen nlohmann_json::nlohmann_json pugixml::pugixml)
if(NOT VTK_FOUND)
  target_sources(divfree PRIVATE ${vtk_stand_in})
  return()
endif()
list(REMOVE_ITEM vtk_sources ${vtk_stand_in})
add_library(divfree_vtk OBJECT ${vtk_sources})
set_target_properties(divfree_vtk PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(divfree_vtk
  PRIVATE divfree::core pugixml::pugixml VTK::CommonDataModel VTK::IOXML)
target_link_libraries(divfree PRIVATE $<BUILD_INTERFACE:divfree_vtk>)
