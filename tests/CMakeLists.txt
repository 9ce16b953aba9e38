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
list(APPEND mpi_environment
     # Tests run side by side, so a rank that waits must give up its core.
     OMPI_MCA_mpi_yield_when_idle=1
     # Probing for networks and devices would take longer than most runs of a program do.
     OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm,pt2pt OMPI_MCA_plm=isolated PMIX_MCA_gds=hash
     HWLOC_COMPONENTS=-linuxio,-x86 HWLOC_PLUGINS_PATH=
     # OpenBLAS starts its threads when it is loaded, and they spin while they wait.
     OPENBLAS_NUM_THREADS=1)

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

# Adds the test `name`, which runs the Boost.Test suite with the arguments after `labels`.
function(add_unit_tests name ranks labels)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                   env LD_PRELOAD=$<TARGET_FILE:open_ids> "PETSC_OPTIONS=-objects_dump all"
                   LSAN_OPTIONS=${leak_search} $<TARGET_FILE:unit_tests> ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${mpi_environment};${checks_environment}" PROCESSORS ${ranks} TIMEOUT ${time_limit}
    LABELS "${labels}" FAIL_REGULAR_EXPRESSION "never freed")
endfunction()

add_unit_tests(unit_on_1_ranks 1 "")
# These three suites take most of the time.
add_unit_tests(unit_on_2_ranks 2 "" --run_test=!dense:!orders:!promises)
add_unit_tests(unit_on_2_ranks_slow 2 slow --run_test=dense,orders,promises)
add_unit_tests(unit_on_3_ranks 3 slow)

# GAMG stops nearer to its goal than hypre does, and so shows null vectors that are not exact enough.
add_test(NAME null_vectors_with_gamg
         COMMAND env LD_PRELOAD=$<TARGET_FILE:open_ids> "PETSC_OPTIONS=-pc_type gamg"
                 LSAN_OPTIONS=${leak_search} $<TARGET_FILE:unit_tests> -t dense/a_mask_that_hides*)
set_tests_properties(null_vectors_with_gamg PROPERTIES ENVIRONMENT "${checks_environment}")

set(DIVFREE_REAL_DATA ${PROJECT_SOURCE_DIR}/../shared/real CACHE PATH
    "Public data files for the tests labelled real")
set(DIVFREE_FRAMEWORKS_PYTHON ${Python3_EXECUTABLE} CACHE FILEPATH
    "A Python with PyTorch and JAX, for the tests labelled frameworks")
set(environment ${mpi_environment} ${checks_environment} MPIEXEC=${MPIEXEC_EXECUTABLE}
    DIVFREE_BUILD=${PROJECT_BINARY_DIR} DIVFREE_REAL_DATA=${DIVFREE_REAL_DATA}
    PYTHONPATH=${PROJECT_BINARY_DIR}/python
    # Without a cache of bytecode, each script would compile NumPy, SciPy and pytest anew.
    PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode
    LSAN_OPTIONS=${leak_search}:detect_leaks=0
    "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    # With these, a compiler cache spares the wheel's build its work.
    CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})

# Adds the test `name`, which runs pytest with the arguments after `labels`.
function(add_pytest name labels)
  set(python ${Python3_EXECUTABLE})
  if("frameworks" IN_LIST labels)
    set(python ${DIVFREE_FRAMEWORKS_PYTHON})
  endif()
  add_test(NAME ${name} COMMAND ${python} -m pytest -q -p no:cacheprovider ${ARGN})
  if(name MATCHES "^(python_)?real")
    list(APPEND labels real)
    if(NOT EXISTS ${DIVFREE_REAL_DATA})
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT ${time_limit} LABELS "${labels}"
    # Launches that share a folder can remove it under each other.
    ENVIRONMENT "${environment};OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/mpi/${name}")
endfunction()

# Adds a script as one test, or as up to three if some of its cases are marked `slow` or
# `frameworks`. Each case belongs to exactly one of these tests.
function(add_script name script)
  file(READ ${script} text)
  if(text MATCHES "\n(import|from) (divfree\\.)?(torch|jax)")
    add_pytest(${name} frameworks ${script})
  elseif(text MATCHES "\npytestmark = pytest\\.mark\\.(slow|frameworks)\n")
    add_pytest(${name} ${CMAKE_MATCH_1} ${script})
  else()
    set(exclusions "")
    foreach(marker frameworks slow)
      if(text MATCHES "pytest\\.mark\\.${marker}")
        add_pytest(${name}_${marker} ${marker} ${script} -m "${marker}${exclusions}")
        string(APPEND exclusions " and not ${marker}")
      endif()
    endforeach()
    string(REGEX REPLACE "^ and " "" unmarked "${exclusions}")
    add_pytest(${name} "" ${script} "-m=${unmarked}")
  endif()
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS programs/test_*.py)
if(DIVFREE_BUILD_PYTHON)
  file(GLOB python_scripts CONFIGURE_DEPENDS python/test_*.py)
  # The examples are one test, so that PyTorch is loaded once.
  add_pytest(trained_examples frameworks ${CMAKE_CURRENT_SOURCE_DIR}/examples)
endif()
foreach(script ${scripts} ${python_scripts})
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  if(script IN_LIST python_scripts)
    string(PREPEND name python_)
  endif()
  add_script(${name} ${script})
endforeach()

# Each case has a limit of its own, and a long run has many.
set_tests_properties(fuzz fuzz_slow PROPERTIES TIMEOUT 86400)
