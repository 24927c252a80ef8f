# What `cmake --install` gives. Every path in it is relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernfit)

install(TARGETS ${kernfit_installed} EXPORT kernfit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${kernfit_SOURCE_DIR}/include/kernfit TYPE INCLUDE)
install(FILES ${kernfit_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kernfit RENAME copyright)

if(KERNFIT_BUILD_COMMAND)
  install(TARGETS kernfit_command EXPORT kernfit)
  kernfit_install_recorder(.)
  install(FILES ${kernfit_SOURCE_DIR}/cmake/KernfitCheck.cmake DESTINATION ${package_folder})
  include(${kernfit_SOURCE_DIR}/cmake/Manual.cmake)
  kernfit_install_manual(${CMAKE_INSTALL_DATADIR})
endif()

install(EXPORT kernfit NAMESPACE kernfit:: FILE kernfit-targets.cmake DESTINATION ${package_folder})
set(decompressors zstd lz4)
if(KERNFIT_LIBC_ONLY)
  set(decompressors "")
endif()
configure_file(${kernfit_SOURCE_DIR}/packaging/kernfit-config.cmake.in ${kernfit_BINARY_DIR}/kernfit-config.cmake @ONLY)
write_basic_package_version_file(${kernfit_BINARY_DIR}/kernfit-config-version.cmake VERSION ${kernfit_VERSION}
  COMPATIBILITY SameMajorVersion)
install(FILES ${kernfit_BINARY_DIR}/kernfit-config.cmake ${kernfit_BINARY_DIR}/kernfit-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(private_libraries ${decompressors} ${CMAKE_DL_LIBS})
list(TRANSFORM private_libraries PREPEND -l)
list(JOIN private_libraries " " private_libraries)
foreach(package kernfit kernfit-folder)
  configure_file(${kernfit_SOURCE_DIR}/packaging/${package}.pc.in ${kernfit_BINARY_DIR}/${package}.pc @ONLY)
  install(FILES ${kernfit_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
# A linker script, through which `pkg-config --static` reaches the static library.
file(CONFIGURE OUTPUT ${kernfit_BINARY_DIR}/static.ld CONTENT "INPUT(-l:libkernfit.a)\n")
install(FILES ${kernfit_BINARY_DIR}/static.ld DESTINATION ${CMAKE_INSTALL_LIBDIR}/kernfit-static RENAME libkernfit.so)
