# libkernfit-scan and the command.
kernfit_sources(scan_sources src/support src/survey src/archive src/environment src/scan src/fleet src/gate
  src/doctor src/rewrite src/report)
kernfit_sources(command_sources cli)

add_library(kernfit_scan STATIC ${scan_sources})
kernfit_configure(kernfit_scan)
set_target_properties(kernfit_scan PROPERTIES OUTPUT_NAME kernfit-scan)
# By its file, since libkernfit's target would bring the shared zstd and LZ4.
target_link_libraries(kernfit_scan PUBLIC $<TARGET_FILE:kernfit_static> ${KERNFIT_SCAN_LIBRARIES})
add_dependencies(kernfit_scan kernfit_static)
target_link_options(kernfit_scan INTERFACE LINKER:--gc-sections LINKER:--as-needed)

add_executable(kernfit_command ${command_sources})
kernfit_configure(kernfit_command)
set_target_properties(kernfit_command PROPERTIES OUTPUT_NAME kernfit EXPORT_NAME command)
target_link_libraries(kernfit_command PRIVATE kernfit_scan)
add_executable(kernfit::command ALIAS kernfit_command)
