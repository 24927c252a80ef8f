/* Environments as Windows lays them out. They are read from their files, so on any system. */
#ifndef KF_PACKAGES_WINDOWS_PREFIX_H
#define KF_PACKAGES_WINDOWS_PREFIX_H

#include "packages/installed.h"
#include "support/pool.h"

/* NULL unless it is an environment for Windows. */
const char *kf_windows_python_in(kf_pool *pool, const char *prefix);

/* With no interpreter, it is taken to be for this system. */
bool kf_is_windows_python(const kf_python *python);

/* Adds the folders that its Python would search, and the variables that conditions of requirements test. */
void kf_windows_add_folders(kf_pool *pool, const char *prefix, kf_python *python);

/* The same variables, for a Python whose minor version is `minor`; 0 when it is not known. */
void kf_windows_assume_variables(kf_pool *pool, kf_python *python, int minor);

/* The entries of a variable such as PATH. None on another system, whose variables say nothing of Windows. */
kf_words kf_windows_list(kf_pool *pool, const char *variable);

#endif
