// Debian's static asmjit is compiled for executables, and reaches `stderr` in a way that a shared library cannot.
// Nothing else in it is affected, so the linker sends that one name to this copy.
#include <cstdio>

extern FILE* systemStandardError asm("__real_stderr");
extern FILE* driverStandardError asm("__wrap_stderr");

FILE* driverStandardError = systemStandardError;
