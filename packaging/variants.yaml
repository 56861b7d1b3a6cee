# The oldest glibc that the packages run on, and the compiler that CI uses.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
cxx_compiler: [gxx]
cxx_compiler_version: ["12"]
