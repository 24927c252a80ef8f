# The command, and a user of the library, each with every allocation made to fail in turn.
set(wrapped main malloc calloc realloc free strdup strndup realpath fopen64 opendir newlocale)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

function(add_short_of_memory name library)
  add_executable(${name} short_of_memory.c ${ARGN})
  kernfit_configure(${name})
  target_link_libraries(${name} PRIVATE ${library})
  target_link_options(${name} PRIVATE ${wrapped})
endfunction()

add_short_of_memory(library_short_of_memory kernfit_static library_calls.c)
if(KERNFIT_BUILD_COMMAND)
  add_short_of_memory(kernfit_short_of_memory kernfit_scan $<TARGET_OBJECTS:kernfit_command>)
  add_dependencies(kernfit_short_of_memory kernfit_command)
endif()

add_library(shrink MODULE shrink.c)
kernfit_configure(shrink)
