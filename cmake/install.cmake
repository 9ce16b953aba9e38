include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/divfree)

install(TARGETS divfree_core divfree EXPORT divfree)
install(DIRECTORY lib/divfree TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp"
        PATTERN hdf5 EXCLUDE PATTERN layouts EXCLUDE PATTERN documents EXCLUDE
        PATTERN document_result.hpp EXCLUDE PATTERN petsc.hpp EXCLUDE
        PATTERN files.hpp EXCLUDE PATTERN describe.hpp EXCLUDE
        PATTERN sparse_methods.hpp EXCLUDE PATTERN resolve EXCLUDE PATTERN aggregation EXCLUDE
        REGEX "io/mesh/(mesh_builder|mesh_formats|dataset_stream|gmsh_|xdmf_)" EXCLUDE)
install(EXPORT divfree NAMESPACE divfree:: FILE divfreeTargets.cmake
        DESTINATION ${package_directory})
write_basic_package_version_file(divfreeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/divfreeConfig.cmake ${PROJECT_BINARY_DIR}/divfreeConfigVersion.cmake
        DESTINATION ${package_directory})
install(FILES LICENSE TYPE DOC)
