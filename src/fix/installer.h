/* Commands for the tool that manages an environment. Every word that goes into one is quoted. */
#ifndef KF_FIX_INSTALLER_H
#define KF_FIX_INSTALLER_H

#include "support/pool.h"

typedef struct kf_installer {
    const char *pip;           /* "pip", "uv pip" or "ENV/bin/python -m pip" */
    const char *pip_place;     /* options that name the environment, each after a space */
    const char *conda_install; /* NULL outside a conda environment */
} kf_installer;

#define KF_PLAIN_PIP ((kf_installer){"pip", "", NULL})

/* `prefix` and `python` may be NULL. An environment that is not the active one is named in each command. */
kf_installer kf_installer_of(kf_pool *pool, const char *prefix, const char *python, bool is_active,
                             bool prefers_uv);

/* One word of a shell command. */
const char *kf_quoted(kf_pool *pool, const char *word);

/* `options` is put in as it stands, and may be empty. */
const char *kf_pip_install(kf_pool *pool, const kf_installer *installer, const char *options,
                           const kf_words *packages);
const char *kf_pip_uninstall(kf_pool *pool, const kf_installer *installer, const kf_words *packages);
const char *kf_conda_install(kf_pool *pool, const kf_installer *installer, const kf_words *packages);

/* "FIRST && SECOND". Either may be NULL. */
const char *kf_then(kf_pool *pool, const char *first, const char *second);

#define KF_ONE_WORD(word) (&(kf_words){(const char *[]){word}, 1, 1})

#endif
