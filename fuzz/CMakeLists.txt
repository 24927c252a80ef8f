# One program holds every target. With KERNFIT_FUZZ it is libFuzzer's; otherwise it replays files.
add_executable(fuzz binaries.c commands.c fuzz.c slim.c texts.c watch.c
  $<FILTER:$<TARGET_OBJECTS:kernfit_command>,EXCLUDE,/main\\.c>)
kernfit_configure(fuzz)
add_dependencies(fuzz kernfit_command)
target_link_libraries(fuzz PRIVATE kernfit_scan)
target_compile_definitions(fuzz PRIVATE KF_FUZZING KF_DEMO_BINARY="${kernfit_SOURCE_DIR}/examples/demo/saxpy.fatbin")

if(KERNFIT_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.c)
endif()
