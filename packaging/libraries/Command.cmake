# The libraries that only the command needs.
enable_language(ASM)
install(FILES sources.txt README.txt DESTINATION licenses)
if(WIN32)
  cmake_path(GET ZIG PARENT_PATH zig_folder)
  install(FILES ${zig_folder}/lib/libc/mingw/COPYING DESTINATION licenses/mingw-w64)
  file(READ ${zig_folder}/lib/libc/include/any-windows-any/pthread.h header)
  string(REGEX REPLACE "#ifndef.*" "" notice "${header}")
  file(WRITE ${CMAKE_BINARY_DIR}/winpthreads.txt "${notice}")
  install(FILES ${CMAKE_BINARY_DIR}/winpthreads.txt DESTINATION licenses/mingw-w64)
endif()

file(GLOB zstd_more ${SOURCES}/libzstd/lib/compress/*.c ${SOURCES}/libzstd/lib/decompress/*.S)
target_sources(zstd PRIVATE ${zstd_more})
target_sources(lz4 PRIVATE ${SOURCES}/lz4/lib/lz4hc.c)

library(z zlib FILES adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c
  HEADERS zlib.h zconf.h FOLDERS . LICENCES LICENSE)
library(bz2 bzip2 FILES blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c
  HEADERS bzlib.h FOLDERS . LICENCES LICENSE)

# Of libiberty only this file is built. It and its headers with code carry the exception that allows linking.
library(iberty libiberty FILES libiberty/cp-demangle.c FOLDERS include
  DEFINES HAVE_STDLIB_H HAVE_STRING_H HAVE_LIMITS_H HAVE_DECL_BASENAME)
install(FILES ${SOURCES}/libiberty/include/demangle.h ${SOURCES}/libiberty/include/libiberty.h
  ${SOURCES}/libiberty/include/ansidecl.h DESTINATION include/libiberty)
file(READ ${SOURCES}/libiberty/libiberty/cp-demangle.c demangler LIMIT 4096)
string(REGEX MATCH "^/\\*[^*]*unlimited permission to link[^*]*\\*/" notice "${demangler}")
if(NOT notice)
  message(FATAL_ERROR "cp-demangle.c no longer allows linking without restriction")
endif()
file(WRITE ${CMAKE_BINARY_DIR}/cp-demangle.txt "${notice}\n")
install(FILES ${CMAKE_BINARY_DIR}/cp-demangle.txt ${SOURCES}/xz-utils/COPYING.GPLv2 DESTINATION licenses/libiberty)

# Of 7-Zip only the hashes are built. These files are in the public domain, as its licence allows each to say.
set(hash_files CpuArch.c Md5.c Sha256.c Sha256Opt.c)
library(7zip 7zip FILES ${hash_files} FOLDERS . LICENCES License.txt)
install(FILES ${SOURCES}/7zip/7zTypes.h ${SOURCES}/7zip/Md5.h ${SOURCES}/7zip/Sha256.h DESTINATION include/7zip)
foreach(name ${hash_files})
  file(READ ${SOURCES}/7zip/${name} notice LIMIT 256)
  if(NOT notice MATCHES "Public domain")
    message(FATAL_ERROR "7-Zip's ${name} is no longer in the public domain")
  endif()
endforeach()

library(yaml libyaml FILES src/api.c src/parser.c src/reader.c src/scanner.c HEADERS include/yaml.h FOLDERS include
  DEFINES YAML_DECLARE_STATIC YAML_VERSION_STRING="0.2.5" YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5
  LICENCES License)

# toml++ is all in its headers. Zig links in LLVM's C++ runtime, whose licence asks for no notice in a program.
install(DIRECTORY ${SOURCES}/tomlplusplus/include/toml++ DESTINATION include)
install(FILES ${SOURCES}/tomlplusplus/LICENSE DESTINATION licenses/tomlplusplus)

# jansson and xz choose code by what the compiler and the system offer, so their own builds are used.
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
foreach(option JANSSON_BUILD_DOCS JANSSON_EXAMPLES JANSSON_INSTALL BUILD_TESTING XZ_NLS XZ_DOC XZ_TOOL_XZ
        XZ_TOOL_XZDEC XZ_TOOL_LZMADEC XZ_TOOL_LZMAINFO XZ_TOOL_SCRIPTS)
  set(${option} OFF CACHE BOOL "")
endforeach()
set(JANSSON_WITHOUT_TESTS ON)
set(XZ_THREADS no CACHE STRING "")
set(XZ_SANDBOX no CACHE STRING "")
add_subdirectory(${SOURCES}/jansson jansson EXCLUDE_FROM_ALL)
add_subdirectory(${SOURCES}/xz-utils xz EXCLUDE_FROM_ALL)
set_target_properties(jansson liblzma PROPERTIES EXCLUDE_FROM_ALL OFF)
target_include_directories(liblzma INTERFACE ${SOURCES}/xz-utils/src/liblzma/api)
install(TARGETS jansson liblzma DESTINATION lib)
install(DIRECTORY ${CMAKE_BINARY_DIR}/jansson/include/ ${SOURCES}/xz-utils/src/liblzma/api/ DESTINATION include
  FILES_MATCHING PATTERN *.h)
install(FILES ${SOURCES}/jansson/LICENSE DESTINATION licenses/jansson)
install(FILES ${SOURCES}/xz-utils/COPYING.0BSD DESTINATION licenses/xz-utils)

# libarchive's readers of tar, cpio and zip, with no library for encryption: that one is Nettle, under the LGPL.
set(archive_parts acl blake2*_ref check_magic cmdline cryptor entry entry_sparse entry_xattr hmac options ppmd8 random rb
  read read_add_passphrase read_append_filter read_support_filter_* read_support_format_cpio read_support_format_raw
  read_set_options read_support_format_tar read_support_format_zip string string_sprintf util virtual windows)
list(TRANSFORM archive_parts REPLACE ".+" "libarchive/archive_\\0.c")
library(archive libarchive FILES ${archive_parts} libarchive/filter_fork_*.c libarchive/xxhash.c
  HEADERS libarchive/archive.h libarchive/archive_entry.h LICENCES COPYING
  DEFINES PLATFORM_CONFIG_H="${CMAKE_CURRENT_SOURCE_DIR}/libarchive_config.h")
target_link_libraries(archive PRIVATE z bz2 liblzma lz4 zstd)

library(isal libisal FILES crc/crc_base.c crc/crc64_base.c igzip/adler32_base.c igzip/encode_df.c igzip/flatten_ll.c
  igzip/huff_codes.c igzip/hufftables_c.c igzip/igzip.c igzip/igzip_base.c igzip/igzip_icf_b*.c igzip/igzip_inflate.c
  FOLDERS include igzip crc LICENCES LICENSE)
install(FILES ${SOURCES}/libisal/include/crc.h ${SOURCES}/libisal/include/igzip_lib.h DESTINATION include/isa-l)
set(isal ${SOURCES}/libisal)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  file(GLOB assembly ${isal}/crc/aarch64/*.[Sc] ${isal}/igzip/aarch64/*.[Sc] ${isal}/igzip/proc_heap_base.c)
  target_compile_options(isal PRIVATE $<$<COMPILE_LANGUAGE:ASM>:-mcpu=generic+crc+aes -D__ASSEMBLY__>)
else()
  enable_language(ASM_NASM)
  file(GLOB assembly ${isal}/crc/*.asm ${isal}/igzip/*.asm)
  # The others are included by these.
  list(FILTER assembly INCLUDE REGEX "/crc[^/]*$|_0[146]\\.|multibinary|adler32_|rfc1951|proc_heap|_(body|finish|bt|hash)\\.")
  target_compile_definitions(isal PRIVATE AS_FEATURE_LEVEL=10 HAVE_AS_KNOWS_AVX512)
endif()
target_sources(isal PRIVATE ${assembly})

# libsquashfs is under the LGPL, so it stays a file of its own, which the command opens when it needs it. The command
# gives it the bytes of an image, so its code for opening files is left out.
set(squashfs ${SOURCES}/squashfs-tools-ng)
set(squashfs_parts sqfs/*.c sqfs/comp/*.c sqfs/dir_reader/*.c util/alloc.c util/array.c util/file_cmp.c util/rbtree.c)
list(TRANSFORM squashfs_parts PREPEND ${squashfs}/lib/)
file(GLOB squashfs_files ${squashfs_parts})
file(CONFIGURE OUTPUT empty/config.h CONTENT "")
add_library(squashfs SHARED ${squashfs_files})
target_include_directories(squashfs PRIVATE ${squashfs}/include ${CMAKE_BINARY_DIR}/empty)
target_compile_definitions(squashfs PRIVATE _GNU_SOURCE HAVE_GETOPT HAVE_GETOPT_LONG HAVE_GETSUBOPT
  NO_CUSTOM_ALLOC WITH_GZIP WITH_XZ WITH_LZ4 WITH_ZSTD)
target_link_libraries(squashfs PRIVATE z liblzma lz4 zstd)
target_link_options(squashfs PRIVATE -s LINKER:--gc-sections)
if(WIN32)
  # It goes into a folder on PATH, where its usual name could hide another program's copy.
  set_target_properties(squashfs PROPERTIES PREFIX kernfit-)
  target_sources(squashfs PRIVATE ${squashfs}/lib/compat/strchrnul.c ${squashfs}/lib/compat/strndup.c)
  target_compile_definitions(squashfs PRIVATE SQFS_BUILDING_DLL)
else()
  set_target_properties(squashfs PROPERTIES SOVERSION 1)
  target_compile_definitions(squashfs PRIVATE HAVE_FNMATCH HAVE_STRNDUP HAVE_STRCHRNUL)
  target_link_options(squashfs PRIVATE LINKER:-z,defs LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/squashfs.map)
endif()
install(TARGETS squashfs LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(DIRECTORY ${squashfs}/include/sqfs DESTINATION include)
install(FILES ${squashfs}/COPYING.md ${squashfs}/licenses/LGPLv3.txt ${squashfs}/licenses/GPLv3.txt
  DESTINATION licenses/squashfs-tools-ng)
