# The libraries that a portable or cross-built kernfit is linked with, from the releases that
# scripts/fetch-sources.sh unpacks into SOURCES. Installing gives lib, include and licenses.
cmake_minimum_required(VERSION 3.21)
project(kernfit_libraries C)
option(FOR_COMMAND "Build the command's libraries, and not only those of libkernfit and its tests" ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-w;-ffunction-sections;-fdata-sections>")

# Builds lib<name>.a from the release in SOURCES/<release>. FILES and HEADERS are patterns in that folder.
function(library name release)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES;HEADERS;FOLDERS;DEFINES;LICENCES")
  foreach(kind FILES HEADERS FOLDERS LICENCES)
    list(TRANSFORM arg_${kind} PREPEND ${SOURCES}/${release}/)
  endforeach()
  file(GLOB files ${arg_FILES})
  file(GLOB headers ${arg_HEADERS})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PUBLIC ${arg_FOLDERS})
  target_compile_definitions(${name} PRIVATE ${arg_DEFINES})
  install(TARGETS ${name} DESTINATION lib)
  install(FILES ${headers} DESTINATION include)
  install(FILES ${arg_LICENCES} DESTINATION licenses/${release})
endfunction()

library(cmocka cmocka FILES src/cmocka.c HEADERS include/cmocka.h FOLDERS include
  DEFINES HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_MALLOC_H)
library(lz4 lz4 FILES lib/lz4.c HEADERS lib/lz4.h lib/lz4hc.h FOLDERS lib LICENCES lib/LICENSE)
library(zstd libzstd FILES lib/common/*.c lib/decompress/*.c HEADERS lib/zstd.h lib/zstd_errors.h FOLDERS lib
  DEFINES ZSTD_TRACE=0 LICENCES LICENSE)

if(FOR_COMMAND)
  include(Command.cmake)
else()
  # These serve only the tests of the ports, where the time to compile counts for more than speed.
  target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM DYNAMIC_BMI2=0 ZSTD_NO_INLINE)
  target_compile_definitions(lz4 PRIVATE LZ4_FORCE_INLINE=static)
endif()
