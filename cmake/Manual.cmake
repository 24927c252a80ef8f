# The man page is made from --help, and the completions ask --help when they run, so neither can drift.
function(kernfit_install_manual share)
  install(FILES packaging/completion.bash DESTINATION ${share}/bash-completion/completions RENAME kernfit)
  install(FILES packaging/completion.zsh DESTINATION ${share}/zsh/site-functions RENAME _kernfit)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  set(page ${kernfit_BINARY_DIR}/kernfit.1)
  set(script ${kernfit_SOURCE_DIR}/packaging/man-page.sh)
  add_custom_command(OUTPUT ${page} DEPENDS kernfit_command ${script} VERBATIM
    COMMAND sh ${script} ${page} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:kernfit_command>)
  add_custom_target(kernfit_manual ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${share}/man/man1)
endfunction()
