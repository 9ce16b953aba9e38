find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(Python_EXECUTABLE ${Python3_EXECUTABLE})
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# In a wheel for Python 3.12 or later, the stable ABI serves every later version too.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN divfree ${sources})
target_link_libraries(_core PRIVATE divfree::core)

if(SKBUILD)
  # A wheel holds no links, so the library goes by one name.
  set_property(TARGET divfree_core PROPERTY SOVERSION)
  install(TARGETS _core divfree_core LIBRARY DESTINATION divfree)
  file(GLOB licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled RENAME nanobind)
  return()
endif()

# With this folder of the build on PYTHONPATH, the package works in place.
set(package ${CMAKE_CURRENT_BINARY_DIR}/divfree)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/divfree divfree/*.py*
     divfree/compare divfree/_xarray divfree/convert divfree/torch divfree/jax divfree/_layers
     divfree/_native)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/divfree/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
