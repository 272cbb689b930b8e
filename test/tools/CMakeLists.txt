add_library(CountOpsPlugin MODULE forge-opt/Inputs/CountOps.cpp)
forge_use_precompiled_header(CountOpsPlugin)
set_target_properties(CountOpsPlugin PROPERTIES
  DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Tests build these as users do. This target only gives the linter their flags.
add_library(ForgeHostExamples OBJECT EXCLUDE_FROM_ALL ../../examples/embed/from_ir.c
  ../../examples/embed/from_source.cpp ../../examples/pass-plugin/BindArgument.cpp
  ../runtime/api/Inputs/RunKernels.cpp)
target_compile_options(ForgeHostExamples PRIVATE -fexceptions)
