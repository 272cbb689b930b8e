# Finds LLVM and MLIR, and sets the flags that all of Forge is built with.

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 21)
  message(FATAL_ERROR "Forge needs LLVM 21, found ${LLVM_VERSION}. ./dev build sets it up.")
endif()
find_package(LLD REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG)
find_package(Threads REQUIRED)

# The prefix that holds LLVM, ROCm and NVIDIA's headers.
set(FORGE_TOOLCHAIN_DIR ${LLVM_INSTALL_PREFIX})

# comgr loads LLVM 19 into the process, so LLVM 21 must be linked statically.
# The imported libraries name the shared one; targets name components instead.
function(forge_drop_shared_llvm)
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if(libraries)
      list(REMOVE_ITEM libraries LLVM "$<LINK_ONLY:LLVM>")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
    endif()
  endforeach()
endfunction()
forge_drop_shared_llvm()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINKER_TYPE LLD)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# pass-failed is about the unrolling pragmas in libstdc++, which -O1 cannot honour.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -Wno-pass-failed
  -fno-semantic-interposition $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>
  "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(LINKER:--build-id)
if(FORGE_SANITIZE)
  # Assertions see what the sanitizers cannot: a bad cast, or an index past a container's size.
  # Unoptimised, the instrumented code compiles in half the time.
  add_compile_options(-fsanitize=${FORGE_SANITIZE} -fno-sanitize-recover=all -gline-tables-only
    -O0 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FORGE_SANITIZE})
endif()

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
# Generated code counts as a system header, so that its warnings are not ours.
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/generated)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
