/* The Python that a person chose. */
#ifndef KF_CLI_PYTHON_H
#define KF_CLI_PYTHON_H

#include "scan/inputs.h"

/* On Windows, python3 is at best a link to the Store. */
#define PYTHON_ON_PATH (KF_ON_WINDOWS ? "python" : "python3")

/* `named` is an environment's folder or an interpreter. Only an interpreter outside any virtual or conda
 * environment is run, and only to ask for sys.path. */
kf_status locate_python(kf_pool *pool, const kf_system *own, const char *named, kf_location *location,
                        kf_error *error);

/* The environment whose folder of programs holds this command; NULL when there is none. */
const char *own_environment(kf_pool *pool);

/* Lists the files of the inputs' packages in the Python that they name. Without one: in the environment that
 * holds this command if it has them, and else in python3 on PATH. */
kf_status find_python_packages(kf_pool *pool, kf_inputs *inputs, kf_error *error);

#endif
