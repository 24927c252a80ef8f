# kernfit_check(<target> [GPUS <gpu>...] [DRIVER <version>] [FLEET <file>] [BASELINE <file>] [EXPECT <file>]
#               [ALLOW <verdict>...] [DENY <verdict>...] [STRICT])
#
# Fails the build unless the file of <target> has device code that runs on those GPUs. See docs/release.md.
function(kernfit_check)
  cmake_parse_arguments(PARSE_ARGV 0 given "STRICT" "TARGET;DRIVER;FLEET;BASELINE;EXPECT" "GPUS;ALLOW;DENY")
  if(NOT DEFINED given_TARGET)
    list(POP_FRONT given_UNPARSED_ARGUMENTS given_TARGET)
  endif()
  if(NOT TARGET "${given_TARGET}")
    message(FATAL_ERROR "kernfit_check: '${given_TARGET}' is not a target")
  elseif(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernfit_check does not take '${given_UNPARSED_ARGUMENTS}'")
  elseif(given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kernfit_check: ${given_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT given_GPUS AND NOT given_FLEET AND NOT given_BASELINE)
    message(FATAL_ERROR "kernfit_check needs GPUS, FLEET or BASELINE")
  elseif(NOT TARGET kernfit::command)
    message(FATAL_ERROR "kernfit_check needs the kernfit command, which this build of kernfit lacks. "
      "Set KERNFIT_BUILD_COMMAND=ON, or use find_package with an installation that has it.")
  endif()

  set(options --deny none)
  list(JOIN given_GPUS "," given_GPU)
  foreach(keyword FLEET BASELINE EXPECT)
    if(DEFINED given_${keyword})
      get_filename_component(given_${keyword} "${given_${keyword}}" ABSOLUTE)
    endif()
  endforeach()
  foreach(keyword GPU DRIVER FLEET BASELINE EXPECT ALLOW DENY)
    string(TOLOWER "--${keyword}" option)
    foreach(value IN LISTS given_${keyword})
      list(APPEND options ${option} "${value}")
    endforeach()
  endforeach()
  if(given_STRICT)
    list(APPEND options --strict)
  endif()

  # A target of its own runs at every build. A POST_BUILD step would run only after a link, so it would miss
  # a changed fleet or baseline.
  string(MAKE_C_IDENTIFIER "kernfit_check_${given_TARGET}" name)
  while(TARGET ${name})
    string(APPEND name "_again")
  endwhile()
  add_custom_target(${name} ALL
    COMMAND kernfit::command check ${options} -- "$<TARGET_FILE:${given_TARGET}>"
    COMMENT "Checking the device code of ${given_TARGET}"
    VERBATIM)
  add_dependencies(${name} ${given_TARGET})
endfunction()
