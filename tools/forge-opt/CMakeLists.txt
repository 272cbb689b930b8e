forge_add_tool(forge-opt LINKS ForgeJit MLIRParser MLIRPluginsLib MLIRTransforms
  MLIRNVVMToLLVMIRTranslation MLIRGPUToLLVMIRTranslation)
set_source_files_properties(Options.cpp PROPERTIES
  COMPILE_DEFINITIONS FORGE_VERSION="${PROJECT_VERSION}")
# Plugins use this executable's LLVM and MLIR. So it never opens comgr.
set_target_properties(forge-opt PROPERTIES ENABLE_EXPORTS ON)
forge_set_run_path(forge-opt ../lib/forge/toolchain/lib)
install(TARGETS forge-opt RUNTIME DESTINATION bin)
