forge_add_library(ForgeDriver LINKS ForgeCudart)
# These define deprecated functions too.
set_source_files_properties(Contexts.cpp EntryPoints.cpp Kernels.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
forge_add_cuda_library(forge-cuda)

# forge_list_from_header(OUTPUT HEADER REGEX REPLACEMENT): a line for each match.
function(forge_list_from_header output header regex replacement)
  file(READ ${FORGE_TOOLCHAIN_DIR}/targets/x86_64-linux/include/${header} text)
  string(REGEX MATCHALL "${regex}" lines "${text}")
  list(TRANSFORM lines REPLACE "${regex}" "${replacement}\n")
  string(JOIN "" lines ${lines})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/runtime/abi/cuda/${output}
    CONTENT "@lines@" @ONLY)
endfunction()
forge_list_from_header(Results.inc cuda.h "(CUDA_ERROR_[A-Z0-9_]+) += " "RESULT(\\1)")
forge_list_from_header(Versions.inc cudaTypedefs.h "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)"
  "{\"\\1\", \\2},")
