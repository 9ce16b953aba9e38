// Stand-ins for a few names of glibc and PETSc, which only the wheel's own library sees.

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

// glibc's hypot dates from version 2.35, and its arc4random_buf from 2.36. To call them would keep
// the wheel from systems with 2.34, such as Red Hat 9.

double hypot(double x, double y) { return cabs(__builtin_complex(x, y)); }

void arc4random_buf(void* bytes, size_t count) {  // Expat asks for a few bytes of salt.
  if (getentropy(bytes, count) != 0) abort();
}

// Debian's static UDUNITS-2 was compiled for programs, and cannot reach a variable in another shared
// library. The linker's --wrap gives it these copies of the standard streams. The shared UDUNITS-2
// would need the system's Expat, which small containers lack.

extern FILE *__real_stdin, *__real_stdout, *__real_stderr;
FILE *__wrap_stdin, *__wrap_stdout, *__wrap_stderr;

__attribute__((constructor(101))) static void copy_streams(void) {
  __wrap_stdin = __real_stdin;
  __wrap_stdout = __real_stdout;
  __wrap_stderr = __real_stderr;
}

// PETSc's option -library_preload calls these, in the parts of PETSc that petsc.sh leaves out.

int CharacteristicInitializePackage(void) { return 0; }
int SNESInitializePackage(void) { return 0; }
int TSInitializePackage(void) { return 0; }
int TaoInitializePackage(void) { return 0; }
