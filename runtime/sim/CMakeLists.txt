add_subdirectory(chip)
add_subdirectory(timing)

forge_add_library(ForgeSim SOURCES *.cpp isa/*.cpp memory/*.cpp checks/*.cpp LINKS
  ForgeSimTiming LLVMAMDGPUDisassembler LLVMAMDGPUDesc LLVMAMDGPUInfo LLVMObject Threads::Threads)
# The loops over lanes vectorise only from -O2.
file(GLOB lane_loops isa/*.cpp memory/*.cpp checks/*.cpp Polls.cpp Profiler.cpp TraceRecorder.cpp)
set_source_files_properties(${lane_loops} PROPERTIES COMPILE_OPTIONS -O2)
# Clang would refuse them a header that was precompiled without optimisation.
if(FORGE_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
  set_property(SOURCE ${lane_loops} APPEND PROPERTY COMPILE_OPTIONS -Xclang -fno-validate-pch)
endif()
