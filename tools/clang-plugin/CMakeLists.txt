# It uses the clang that loads it, so it links no library and no sanitizer.
forge_collect_sources(sources *.cpp)
add_library(ForgeClangPlugin MODULE ${sources})
target_compile_options(ForgeClangPlugin PRIVATE -fno-sanitize=all -DNDEBUG)
target_link_options(ForgeClangPlugin PRIVATE -fno-sanitize=all)
set_target_properties(ForgeClangPlugin PROPERTIES
  PREFIX "" OUTPUT_NAME clang-plugin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/forge)
forge_set_run_path(ForgeClangPlugin toolchain/lib)
install(TARGETS ForgeClangPlugin LIBRARY DESTINATION lib/forge COMPONENT Compiler)
