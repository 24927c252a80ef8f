/* The CUDA compilers that a system holds, and their versions. None of them is run. */
#ifndef KF_PACKAGES_COMPILERS_H
#define KF_PACKAGES_COMPILERS_H

#include "tree/roots.h"

/* The CUDA version that ptxas, NVRTC or nvJitLink states in its file; 0 when it states none. */
int kf_compiler_version(const kf_tree *tree, const char *path);

/* Each ptxas of Triton's wheel in a folder of packages. One whose name has a suffix is for newer GPUs, and
 * comes later. */
kf_words kf_ptxas_of_triton(kf_pool *pool, const kf_tree *tree, const char *site);

/* Each ptxas of an installed toolkit: under CUDA_HOME, CUDA_PATH and CUDA_ROOT, on PATH, and in /usr/local.
 */
kf_words kf_ptxas_of_toolkits(kf_pool *pool, const kf_system *system);

/* Each ptxas, the best first: those of the virtual or conda environment at `prefix`, which may be NULL, and
 * of the active ones, then those of toolkits. Triton's come last, since no nvlink lies beside them. */
kf_words kf_ptxas_everywhere(kf_pool *pool, const kf_system *system, const char *prefix);

#endif
