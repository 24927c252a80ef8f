/* Asks a Python interpreter where its packages are. It imports none of them. */
#ifndef KF_CLI_PYTHON_H
#define KF_CLI_PYTHON_H

#include "packages/installed.h"
#include "support/pool.h"

/* On Windows, python3 is at best a link to the Store. */
#define PYTHON_ON_PATH (KF_ON_WINDOWS ? "python" : "python3")

/* `place` is an interpreter, or an environment's folder. */
kf_status ask_python(kf_pool *pool, const char *place, kf_python *python, kf_error *error);

/* The environment that holds this command; NULL when there is none, or it has nothing else, as under pipx. */
const char *own_environment_with_packages(kf_pool *pool);

/* Finds the files of `packages` in the Python `named`, which is an interpreter or an environment's folder.
 * With NULL: in the environment that holds this command if it has them, and else in python3 on PATH. Free
 * `found` in any case. */
kf_status find_python_packages(const kf_words *packages, const char *named, kf_installed *found,
                               kf_error *error);

#endif
