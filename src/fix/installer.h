/* Where a cure is carried out: the tools that manage an environment, and how a command reaches it. */
#ifndef KF_FIX_INSTALLER_H
#define KF_FIX_INSTALLER_H

#include "tree/tree.h"

typedef enum kf_pip_tool {
    KF_PIP,
    KF_PIP_OUTSIDE, /* the environment has none of its own */
    KF_PIP_OF_UV,
} kf_pip_tool;

typedef enum kf_conda_tool { KF_NO_CONDA, KF_CONDA, KF_MAMBA, KF_MICROMAMBA, KF_PIXI } kf_conda_tool;

/* All zeros is plain pip, in a POSIX shell. */
typedef struct kf_installer {
    kf_pip_tool pip;
    kf_conda_tool conda;
    /* What each tool must be told; NULL where it finds the environment by itself. */
    const char *python;
    const char *conda_place; /* the environment's folder, or for pixi the project's */
    const char *root; /* the folder of this machine that those paths are in; NULL for this machine itself */
    bool is_windows;  /* so that commands are for cmd and PowerShell */
} kf_installer;

/* `prefix` and `python` are paths in the tree, and may be NULL. An environment that is not the active one is
 * named in each command. */
kf_installer kf_installer_of(kf_pool *pool, const kf_tree *tree, const char *prefix, const char *python,
                             bool is_active, bool prefers_uv);

#endif
