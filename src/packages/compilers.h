/* The CUDA compilers that an environment holds, and their versions. None of them is run. */
#ifndef KF_PACKAGES_COMPILERS_H
#define KF_PACKAGES_COMPILERS_H

#include "support/pool.h"

/* The CUDA version that ptxas, NVRTC or nvJitLink states in its file; 0 when it states none. */
int kf_compiler_version(const char *path);

/* Each ptxas that NVIDIA's wheels put in a folder of Python packages, the newest layout first. */
kf_words kf_ptxas_of_nvidia_wheels(kf_pool *pool, const char *site);

/* Each ptxas that Triton's wheel puts there. One whose name has a suffix is for newer GPUs, and comes later.
 */
kf_words kf_ptxas_of_triton(kf_pool *pool, const char *site);

/* Each ptxas of an installed toolkit: under CUDA_HOME, CUDA_PATH and CUDA_ROOT, on PATH, and in /usr/local.
 */
kf_words kf_ptxas_of_toolkits(kf_pool *pool);

/* All of those, with the wheels of the virtual or conda environment at `prefix`, or else of the active one.
 */
kf_words kf_ptxas_everywhere(kf_pool *pool, const char *prefix);

#endif
