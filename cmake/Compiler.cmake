# Compiler settings shared by everything that this project builds.
function(kernfit_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE
    _GNU_SOURCE _FILE_OFFSET_BITS=64 KF_VERSION_TEXT="${kernfit_VERSION}")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -ffunction-sections -fdata-sections
    $<$<BOOL:${KERNFIT_WERROR}>:-Werror>)
  target_include_directories(${target} PRIVATE ${kernfit_SOURCE_DIR}/include ${kernfit_SOURCE_DIR}/src
    ${kernfit_BINARY_DIR}/data)
  if(KERNFIT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${KERNFIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${KERNFIT_SANITIZE})
  endif()
endfunction()

# The C files of the named folders.
function(kernfit_sources result)
  list(TRANSFORM ARGN REPLACE "(.+)" "${kernfit_SOURCE_DIR}/\\1/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  if(WIN32)
    list(FILTER found EXCLUDE REGEX "_(posix|linux)\\.c$")
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
