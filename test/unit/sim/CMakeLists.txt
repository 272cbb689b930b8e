# The kernels are HIP, compiled by stock clang: none of Forge's compiler is involved.
set(families gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201)
set(others gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1101 gfx1102 gfx1103
  gfx1150 gfx1151 gfx1152 gfx1153 gfx1200)

function(compile_kernels name)
  cmake_parse_arguments(arg WAVE64 "" "" ${ARGN})
  if(arg_WAVE64)
    set(suffix 64)
    set(flags -mwavefrontsize64 -DWAVE64)
  endif()
  foreach(arch IN LISTS arg_UNPARSED_ARGUMENTS)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}${suffix}.${arch}.hsaco)
    add_custom_command(OUTPUT ${object}
      COMMAND ${FORGE_TOOLCHAIN_DIR}/bin/clang -x hip -std=c++20 -O2 -ffp-contract=off
        -nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output -mcode-object-version=5
        --offload-arch=${arch} ${flags}
        ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.hip -o ${object}
      DEPENDS kernels/${name}.hip ${kernel_headers} VERBATIM)
    target_sources(SimTests PRIVATE ${object})
  endforeach()
endfunction()

forge_add_unit_tests(Sim ForgeSim)
target_compile_definitions(SimTests PRIVATE KERNEL_DIR="${CMAKE_CURRENT_BINARY_DIR}"
  SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
file(GLOB kernel_headers kernels/*.h)
compile_kernels(Launch ${families} ${others})
compile_kernels(Arithmetic ${families} gfx1150)
foreach(name Lanes Memory Matrix Waits Hazards Caches)
  compile_kernels(${name} ${families})
endforeach()
compile_kernels(Matrix WAVE64 gfx1100 gfx1201)
compile_kernels(Hazards WAVE64 gfx1100 gfx1201)
compile_kernels(SparseAndScaled gfx942 gfx950 gfx1201)
compile_kernels(SparseAndScaled WAVE64 gfx1201)
foreach(name Faults Progress Profile)
  compile_kernels(${name} gfx942 gfx1201)
endforeach()
