# What packaging/libraries installed stands before the system's libraries.
set(KERNFIT_LIBRARIES "" CACHE PATH "Where packaging/libraries was installed; see make wheels")
if(KERNFIT_LIBRARIES)
  list(PREPEND CMAKE_FIND_ROOT_PATH ${KERNFIT_LIBRARIES})
  list(PREPEND CMAKE_PREFIX_PATH /)
endif()

# One message names all that is missing, since someone who runs pip sees no other.
function(kernfit_report_missing)
  get_property(missing GLOBAL PROPERTY KERNFIT_MISSING)
  list(REMOVE_DUPLICATES missing)
  list(JOIN missing " " missing)
  if(missing)
    message(FATAL_ERROR "kernfit needs more libraries. On Debian or Ubuntu:\n  apt-get install ${missing}\n")
  endif()
endfunction()

# Makes the imported target kernfit_dependency::<library>. Further arguments are names to prefer.
function(kernfit_dependency library header debian_package)
  find_path(KERNFIT_${library}_INCLUDE_DIR ${header})
  find_library(KERNFIT_${library}_LIBRARY NAMES ${ARGN} ${library})
  if(NOT KERNFIT_${library}_INCLUDE_DIR OR NOT KERNFIT_${library}_LIBRARY)
    set_property(GLOBAL APPEND PROPERTY KERNFIT_MISSING ${debian_package})
    if(KERNFIT_REPORT_AT_ONCE)
      kernfit_report_missing()
    endif()
    add_library(kernfit_dependency::${library} INTERFACE IMPORTED)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY KERNFIT_DEPENDENCIES ${library})
  add_library(kernfit_dependency::${library} UNKNOWN IMPORTED)
  set_target_properties(kernfit_dependency::${library} PROPERTIES
    IMPORTED_LOCATION ${KERNFIT_${library}_LIBRARY}
    DEBIAN_PACKAGE ${debian_package}
    INTERFACE_INCLUDE_DIRECTORIES ${KERNFIT_${library}_INCLUDE_DIR})
endfunction()

set(KERNFIT_CORE_LIBRARIES ${CMAKE_DL_LIBS})
if(NOT KERNFIT_LIBC_ONLY)
  kernfit_dependency(zstd zstd.h libzstd-dev)
  kernfit_dependency(lz4 lz4.h liblz4-dev)
  list(APPEND KERNFIT_CORE_LIBRARIES kernfit_dependency::zstd kernfit_dependency::lz4)
endif()

# The command runs at every start-up, and a shared libarchive brings fifteen libraries that take 4 ms to
# load. So it links statically what the system has in that form.
if(KERNFIT_BUILD_COMMAND)
  find_package(Threads REQUIRED)
  kernfit_dependency(jansson jansson.h libjansson-dev libjansson.a)
  kernfit_dependency(archive archive.h libarchive-dev libarchive.a)
  kernfit_dependency(isal isa-l/crc.h libisal-dev) # in shared form, it is opened when it is needed
  set(KERNFIT_SCAN_LIBRARIES kernfit_dependency::jansson kernfit_dependency::archive kernfit_dependency::isal)
  if(NOT WIN32)
    kernfit_dependency(squashfs sqfs/super.h libsquashfs-dev) # likewise; under the LGPL, so never static
    list(APPEND KERNFIT_SCAN_LIBRARIES kernfit_dependency::squashfs)
  endif()
  if(NOT KERNFIT_archive_LIBRARY MATCHES "\\.so$")
    kernfit_dependency(bz2 bzlib.h libbz2-dev libbz2.a)
    list(APPEND KERNFIT_SCAN_LIBRARIES kernfit_dependency::bz2)
  endif()
  if(KERNFIT_LIBRARIES)
    kernfit_dependency(7zip 7zip/Sha256.h 7zip)
    list(APPEND KERNFIT_SCAN_LIBRARIES kernfit_dependency::7zip)
  else()
    # For hashes, and for the system's libarchive. It is under the LGPL, and so is not linked statically.
    kernfit_dependency(nettle nettle/sha2.h nettle-dev)
    list(APPEND KERNFIT_SCAN_LIBRARIES kernfit_dependency::nettle)
  endif()
  kernfit_dependency(iberty libiberty/demangle.h libiberty-dev libiberty.a) # for the demangler alone
  kernfit_dependency(z zlib.h zlib1g-dev libz.a)
  kernfit_dependency(yaml yaml.h libyaml-dev libyaml.a)
  find_path(KERNFIT_toml_INCLUDE_DIR toml++/toml.h) # it is all in its headers
  if(NOT KERNFIT_toml_INCLUDE_DIR)
    set_property(GLOBAL APPEND PROPERTY KERNFIT_MISSING libtomlplusplus-dev)
  endif()
  kernfit_dependency(lzma lzma.h liblzma-dev liblzma.a)
  kernfit_dependency(zstd_static zstd.h libzstd-dev libzstd.a zstd)
  kernfit_dependency(lz4_static lz4.h liblz4-dev liblz4.a lz4)
  list(APPEND KERNFIT_SCAN_LIBRARIES
    kernfit_dependency::z kernfit_dependency::lzma kernfit_dependency::zstd_static kernfit_dependency::lz4_static
    kernfit_dependency::iberty kernfit_dependency::yaml
    Threads::Threads ${CMAKE_DL_LIBS})
endif()

set(KERNFIT_REPORT_AT_ONCE ON)
# A project that links only kernfit::tune needs none of them.
if(KERNFIT_BUILD_COMMAND OR NOT kernfit_is_on_demand)
  kernfit_report_missing()
endif()
