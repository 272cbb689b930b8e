add_subdirectory(forge-opt)
add_subdirectory(forge-cc)
add_subdirectory(forge-rtc)
add_subdirectory(forge-demo)
