# From the bottom up. A folder includes only from the libraries that it links.
function(forge_add_passes folder name)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/Passes.td)
    forge_tablegen(${folder}/Passes.td ${folder}/Passes.h.inc -gen-pass-decls -name ${name})
  endif()
  forge_add_library(Forge${name} SOURCES ${folder}/*.cpp ${folder}/*/*.cpp ${folder}/*/*/*.cpp
    LINKS ${ARGN})
endfunction()

forge_add_passes(target Target ForgeDialect)
forge_add_passes(kernel Kernel ForgeTarget LLVMPasses LLVMAMDGPUCodeGen LLVMAMDGPUAsmParser)
forge_add_passes(support Support ForgeKernel MLIRTransformUtils)
forge_add_passes(analysis Analysis ForgeSupport MLIRAnalysis MLIRPass)
forge_add_passes(import Import ForgeAnalysis LLVMLinker LLVMIRReader)
forge_add_passes(fragments Fragments ForgeAnalysis)
forge_add_passes(waves Waves ForgeAnalysis)
forge_add_passes(memory Memory ForgeAnalysis)
forge_add_passes(abi Abi ForgeImport)
forge_add_passes(hopper Hopper ForgeAbi MLIRTransforms)
forge_add_passes(backend Backend ForgeImport ForgeMemory LLVMObject)
forge_add_library(ForgePasses LINKS
  ForgeBackend ForgeFragments ForgeHopper ForgeWaves MLIRDLTIDialect
  MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation MLIRLLVMIRToLLVMTranslation
  MLIRTargetLLVMIRImport MLIRTargetLLVMIRExport LLVMBitWriter LLVMFrontendOpenMP)

# Each device library, as bitcode for any AMD GPU, and then as a list of its bytes.
foreach(library abi/DeviceLibrary abi/HopperLibrary hopper/CopyLibrary)
  cmake_path(GET library FILENAME name)
  cmake_path(GET library PARENT_PATH folder)
  set(bytes ${PROJECT_BINARY_DIR}/generated/passes/${library}.inc)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/passes/${folder})
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#embed \"${name}.bc\"\n")
  add_custom_command(OUTPUT ${bytes}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --no-default-config -x hip -std=c++20 --cuda-device-only
      --offload-arch=gfx908 -nogpuinc -nogpulib -fuse-cuid=none -fatomic-fine-grained-memory
      -Os -fno-builtin -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-jump-tables
      -I ${PROJECT_SOURCE_DIR} -fgpu-rdc -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/${library}.hip
      -o ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --no-default-config -std=c23 -E -P ${name}.c -o ${bytes}
    DEPENDS ${library}.hip abi/HopperLibrary.h kernel/DeviceLibrary.h kernel/TensorMap.h)
  add_custom_target(Forge${name} DEPENDS ${bytes})
  add_dependencies(ForgeGenerated Forge${name})
endforeach()

set(ocml ${FORGE_TOOLCHAIN_DIR}/lib/amdgcn/bitcode/ocml.bc)
set_source_files_properties(import/math/LinkMath.cpp PROPERTIES
  COMPILE_DEFINITIONS FORGE_OCML_BITCODE="${ocml}" OBJECT_DEPENDS ${ocml})
