# The two libraries that `kernfit run` puts into other programs. They need only libc, and are never sanitized.
function(kernfit_recorder_library target name)
  set(KERNFIT_SANITIZE "")
  list(TRANSFORM ARGN PREPEND ${kernfit_SOURCE_DIR}/src/watch/recorder/)
  add_library(${target} MODULE ${ARGN})
  kernfit_configure(${target})
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -fno-strict-aliasing)
  # Bound at once, so that no call into libc goes through the loader from inside the loader.
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-z,now,-z,nodelete,-Bsymbolic)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} BUILD_WITH_INSTALL_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${kernfit_BINARY_DIR}/recorder)
  add_dependencies(kernfit_command ${target})
endfunction()

function(kernfit_install_recorder prefix)
  if(NOT WIN32)
    install(TARGETS kernfit_auditor kernfit_stand_in kernfit_real_driver DESTINATION ${prefix}/libexec/kernfit)
  endif()
endfunction()

if(WIN32)
  return()
endif()

kernfit_recorder_library(kernfit_auditor kernfit-auditor auditor.c record.c static_tls.c)
kernfit_recorder_library(kernfit_stand_in kernfit-stand-in stand_in.c observe.c handles.c record.c)

# It only gives the stand-in the name of its dependency. It is never loaded, but tools such as auditwheel must
# find it. The path is a RUNPATH, since the driver would inherit an RPATH.
file(CONFIGURE OUTPUT ${kernfit_BINARY_DIR}/real_driver.c CONTENT "int kf_real_driver;\n")
add_library(kernfit_real_driver SHARED ${kernfit_BINARY_DIR}/real_driver.c)
set_target_properties(kernfit_real_driver PROPERTIES OUTPUT_NAME kernfit-real-driver EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(kernfit_stand_in PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_options(kernfit_stand_in PRIVATE LINKER:-soname,libcuda.so.1,--enable-new-dtags -Wl,--no-as-needed)
target_link_libraries(kernfit_stand_in PRIVATE kernfit_real_driver)

# Before glibc 2.34, dlopen is in libdl. Later ones keep that library, but link with it only by its full name.
find_library(KERNFIT_LIBDL libdl.so.2)
if(KERNFIT_LIBDL AND NOT KERNFIT_LIBRARIES)
  target_link_libraries(kernfit_stand_in PRIVATE ${KERNFIT_LIBDL})
else()
  target_link_libraries(kernfit_stand_in PRIVATE ${CMAKE_DL_LIBS})
endif()
