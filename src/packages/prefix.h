/* A virtual or conda environment, read from its files. Its Python need not be able to run here. */
#ifndef KF_PACKAGES_PREFIX_H
#define KF_PACKAGES_PREFIX_H

#include "packages/installed.h"
#include "support/pool.h"
#include "target/host.h"

bool kf_exists_in(kf_pool *pool, const char *folder, const char *pattern);

/* The environment that uv or pixi keeps in a project's folder; NULL when there is none. */
const char *kf_prefix_of_project(kf_pool *pool, const char *folder);

/* The environment that a path stands for: its own folder, a project's folder that holds it, or its Python.
 * NULL for any other path. */
const char *kf_prefix_at(kf_pool *pool, const char *path);

bool kf_is_named_as_python(const char *path);

/* Where an environment has its interpreter, and its packages. The latter may be NULL. */
const char *kf_python_in(kf_pool *pool, const char *prefix);
const char *kf_site_of(kf_pool *pool, const char *prefix);

/* The folders that its Python would search. False when only that Python can tell. */
bool kf_python_of_prefix(kf_pool *pool, const char *prefix, kf_python *python);

/* Adds a folder of packages, and those that its .pth files name. */
void kf_python_add_site(kf_pool *pool, kf_python *python, const char *site);

/* Adds the variables that the conditions of requirements test, for a Python that was not asked. */
void kf_python_assume_variables(kf_pool *pool, kf_python *python, kf_host_processor processor);

/* 11 for Python 3.11; 0 when its folders do not show it. */
int kf_python_minor(const kf_python *python);

#endif
