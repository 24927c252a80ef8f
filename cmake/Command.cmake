# libkernfit-scan and the command.
kernfit_sources(scan_sources src/posix src/support src/archive src/tree src/image src/loader src/survey src/packages
  src/packages/locks src/catalogue src/scan src/pasted src/fleet src/gate src/fix src/watch src/doctor src/explain src/rewrite src/rewrite/* src/report)
kernfit_sources(command_sources cli)

# The catalogue becomes one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernfit_SOURCE_DIR}/data/catalogue.tsv)
file(READ ${kernfit_SOURCE_DIR}/data/catalogue.tsv catalogue)
string(REGEX REPLACE "[\"?\\]" "\\\\\\0" catalogue "${catalogue}")
string(REGEX REPLACE "\r?\n" "\\\\n\"\n\"" catalogue "${catalogue}")
file(CONFIGURE OUTPUT ${kernfit_BINARY_DIR}/data/catalogue.text CONTENT "\"@catalogue@\"\n" @ONLY)

add_library(kernfit_scan STATIC ${scan_sources} src/support/toml.cc)
# toml++ is C++. Its runtime is linked in, since loading a shared one would double the time of a start.
set_target_properties(kernfit_scan PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_VISIBILITY_PRESET hidden)
set_source_files_properties(src/support/toml.cc PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
target_include_directories(kernfit_scan SYSTEM PRIVATE ${KERNFIT_toml_INCLUDE_DIR})
target_link_options(kernfit_scan INTERFACE $<$<NOT:$<BOOL:${ZIG}>>:-static-libstdc++ -static-libgcc>)
kernfit_configure(kernfit_scan)
set_target_properties(kernfit_scan PROPERTIES OUTPUT_NAME kernfit-scan)
# By its file, since libkernfit's target would bring the shared zstd and LZ4.
target_link_libraries(kernfit_scan PUBLIC $<TARGET_FILE:kernfit_static> ${KERNFIT_SCAN_LIBRARIES})
add_dependencies(kernfit_scan kernfit_static)
# Zig takes --as-needed only in this spelling.
target_link_options(kernfit_scan INTERFACE LINKER:--gc-sections $<$<NOT:$<PLATFORM_ID:Windows>>:-Wl$<COMMA>--as-needed>)
if(KERNFIT_isal_LIBRARY MATCHES "\\.a$")
  set_property(SOURCE src/archive/inflate.c APPEND PROPERTY COMPILE_DEFINITIONS KF_ISAL_IS_LINKED)
endif()
if(KERNFIT_LIBRARIES)
  set_property(SOURCE src/support/hash.c APPEND PROPERTY COMPILE_DEFINITIONS KF_HASHES_OF_7ZIP)
endif()

add_executable(kernfit_command ${command_sources})
kernfit_configure(kernfit_command)
set_target_properties(kernfit_command PROPERTIES OUTPUT_NAME kernfit EXPORT_NAME command)
target_link_libraries(kernfit_command PRIVATE kernfit_scan)
add_executable(kernfit::command ALIAS kernfit_command)
include(cmake/Recorder.cmake)

if(WIN32)
  # posix.h declares what these headers would.
  set(stand_ins ${kernfit_BINARY_DIR}/posix)
  foreach(header dirent.h dlfcn.h elf.h endian.h sys/file.h sys/statvfs.h)
    file(CONFIGURE OUTPUT ${stand_ins}/${header} CONTENT "")
  endforeach()
  target_include_directories(kernfit_scan PUBLIC ${stand_ins})
  target_compile_options(kernfit_scan PUBLIC "$<$<COMPILE_LANGUAGE:C>:SHELL:-include posix/posix.h>")
  target_compile_definitions(kernfit_scan PUBLIC LIBARCHIVE_STATIC LZMA_API_STATIC SQFS_STATIC YAML_DECLARE_STATIC)
  # Zig makes a resource of the manifest. The stack is as large as on Linux.
  target_link_libraries(kernfit_command PRIVATE bcrypt ${kernfit_SOURCE_DIR}/cli/windows.manifest)
  target_link_options(kernfit_command PRIVATE LINKER:--stack,8388608)
endif()
