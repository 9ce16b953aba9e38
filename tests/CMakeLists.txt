find_package(Boost REQUIRED COMPONENTS unit_test_framework)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp */*_test.cpp)
add_executable(unit_tests ${sources})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE
  BOOST_TEST_DYN_LINK DIVFREE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE divfree::divfree Boost::unit_test_framework Eigen3::Eigen)
add_subdirectory(tools)

# Open MPI otherwise refuses to run as root, or with more ranks than cores.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none)

# A sanitizer's finding gets an exit code that no program uses.
set(checks_environment
    "ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0:allocator_may_return_null=1"
    "UBSAN_OPTIONS=exitcode=99:print_stacktrace=1")
# The search for lost memory doubles the time of a short run, so only long-lived processes do it.
set(leak_search "print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/tools/library_leaks.txt")
set(time_limit 900)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  list(APPEND checks_environment DIVFREE_SANITIZED=1)
  set(time_limit 3600)
endif()

foreach(ranks 1 2 3)
  add_test(NAME unit_on_${ranks}_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                   env LD_PRELOAD=$<TARGET_FILE:open_ids> "PETSC_OPTIONS=-objects_dump all"
                   LSAN_OPTIONS=${leak_search} $<TARGET_FILE:unit_tests>)
  set_tests_properties(unit_on_${ranks}_ranks PROPERTIES
    ENVIRONMENT "${mpi_environment};${checks_environment}" PROCESSORS ${ranks} TIMEOUT ${time_limit}
    FAIL_REGULAR_EXPRESSION "never freed")
endforeach()

# GAMG stops nearer to its goal than hypre does, and so shows null vectors that are not exact enough.
add_test(NAME null_vectors_with_gamg
         COMMAND env LD_PRELOAD=$<TARGET_FILE:open_ids> "PETSC_OPTIONS=-pc_type gamg"
                 LSAN_OPTIONS=${leak_search} $<TARGET_FILE:unit_tests> -t dense/a_mask_that_hides*)
set_tests_properties(null_vectors_with_gamg PROPERTIES ENVIRONMENT "${checks_environment}")

set(DIVFREE_REAL_DATA ${PROJECT_SOURCE_DIR}/../shared/real CACHE PATH
    "Public data files for the tests labelled real")
file(GLOB scripts CONFIGURE_DEPENDS programs/test_*.py)
if(DIVFREE_BUILD_PYTHON)
  file(GLOB python_scripts CONFIGURE_DEPENDS python/test_*.py)
endif()
set(environment ${mpi_environment} ${checks_environment} MPIEXEC=${MPIEXEC_EXECUTABLE}
    DIVFREE_BUILD=${PROJECT_BINARY_DIR} DIVFREE_REAL_DATA=${DIVFREE_REAL_DATA}
    # On one machine, this spares each start of mpirun 0.3 s of probing for networks.
    OMPI_MCA_pml=ob1
    PYTHONPATH=${PROJECT_BINARY_DIR}/python
    LSAN_OPTIONS=${leak_search}:detect_leaks=0
    "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    # With these, a compiler cache spares the wheel's build its work.
    CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
foreach(script ${scripts} ${python_scripts})
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  if(script IN_LIST python_scripts)
    string(PREPEND name python_)
  endif()
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${time_limit}
    # Launches that share a folder can remove it under each other.
    ENVIRONMENT "${environment};OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/mpi/${name}")
  if(name MATCHES "^(python_)?real")
    set_tests_properties(${name} PROPERTIES LABELS real)
    if(NOT EXISTS ${DIVFREE_REAL_DATA})
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endif()
endforeach()

# Each case has a limit of its own, and a long run has many.
set_tests_properties(fuzz PROPERTIES TIMEOUT 86400)

if(DIVFREE_BUILD_PYTHON)
  # As one test, so that PyTorch is loaded once.
  add_test(NAME trained_examples COMMAND ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider
           ${CMAKE_CURRENT_SOURCE_DIR}/examples)
  set_tests_properties(trained_examples PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endif()
