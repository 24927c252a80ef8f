# For the .deb, the tarball and the wheel, whose command must run where only libc is installed.

# Not under lib, which `pip install --target` drops. A run path that changed on installing would be padded
# with empty entries until then, and those make the loader search the current folder.
set(bundle_folder libexec/kernfit)
set_property(TARGET kernfit_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/../${bundle_folder})
set_target_properties(kernfit_command PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
if(NOT KERNFIT_LIBRARIES)
  set_target_properties(kernfit_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

get_property(known_libraries GLOBAL PROPERTY KERNFIT_DEPENDENCIES)
set(carried_libraries "")
foreach(library ${known_libraries})
  if(kernfit_dependency::${library} IN_LIST KERNFIT_SCAN_LIBRARIES)
    list(APPEND carried_libraries ${library})
  endif()
endforeach()

# Installs, for the command in `prefix`/bin, the libraries that the system has only in shared form. Further
# arguments go to install().
function(kernfit_install_shared_dependencies prefix)
  foreach(library ${carried_libraries})
    if(KERNFIT_${library}_LIBRARY MATCHES "\\.so$")
      file(REAL_PATH ${KERNFIT_${library}_LIBRARY} file)
      execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCH "SONAME +([^\n]+)" line "${headers}")
      install(FILES ${file} DESTINATION ${prefix}/${bundle_folder} RENAME ${CMAKE_MATCH_1} ${ARGN})
    endif()
  endforeach()
endfunction()

# Installs the notices of the carried libraries: those of packaging/libraries, or else Debian's with the licences that
# they refer to.
function(kernfit_install_notices folder)
  if(KERNFIT_LIBRARIES)
    install(DIRECTORY ${KERNFIT_LIBRARIES}/licenses/ DESTINATION ${folder})
    return()
  endif()
  set(licences "")
  foreach(library ${carried_libraries})
    get_target_property(package kernfit_dependency::${library} DEBIAN_PACKAGE)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    if(NOT EXISTS ${notice})
      install(CODE "message(WARNING \"The licence of ${library} was not found; add it before passing this on.\")")
      continue()
    endif()
    install(FILES ${notice} DESTINATION ${folder} RENAME ${package}.txt)
    file(READ ${notice} text)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" referred "${text}")
    foreach(name ${referred})
      file(REAL_PATH ${name} licence)
      list(APPEND licences ${licence})
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES licences)
  install(FILES ${licences} DESTINATION ${folder} OPTIONAL)
endfunction()
