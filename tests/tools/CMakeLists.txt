set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(open_ids MODULE open_ids.cpp)
target_link_libraries(open_ids PRIVATE hdf5::hdf5 MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_library(interrupter MODULE interrupter.cpp)
target_link_libraries(interrupter PRIVATE MPI::MPI_CXX)

add_executable(leak leak.cpp)
target_link_libraries(leak PRIVATE divfree::core hdf5::hdf5 PkgConfig::PETSC)

add_executable(mesh_portions mesh_portions.cpp)
target_link_libraries(mesh_portions PRIVATE divfree::divfree hdf5::hdf5)

# The programs' own sources, each with its main under another name.
file(GLOB mains CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/*.cpp)
list(FILTER mains EXCLUDE REGEX "command_line.cpp$")
foreach(main ${mains})
  cmake_path(GET main STEM program)
  set_source_files_properties(${main} PROPERTIES COMPILE_DEFINITIONS main=${program}_main)
endforeach()
add_library(renamed_mains OBJECT ${mains})
target_link_libraries(renamed_mains PUBLIC command_line)
# clang-tidy would otherwise check each of them twice.
set_target_properties(renamed_mains PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(batch batch.cpp)
target_link_libraries(batch PRIVATE renamed_mains)
