# The wheel holds the command twice: as a script, so that it starts with no interpreter before it, and
# inside the module, which so finds it wherever an installer puts scripts.
include(cmake/Bundle.cmake)
include(cmake/Manual.cmake)
install(TARGETS kernfit_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
kernfit_install_shared_dependencies(${SKBUILD_DATA_DIR})
install(TARGETS kernfit_command DESTINATION kernfit/bin)
kernfit_install_shared_dependencies(kernfit)
if(NOT WIN32)
  kernfit_install_manual(${SKBUILD_DATA_DIR}/share)
endif()
kernfit_install_notices(${SKBUILD_METADATA_DIR}/licenses/third-party)
set_target_properties(kernfit_shared PROPERTIES EXCLUDE_FROM_ALL ON)
