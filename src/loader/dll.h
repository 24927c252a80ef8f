/* What the loader of Windows reads in a DLL or program. */
#ifndef KF_LOADER_DLL_H
#define KF_LOADER_DLL_H

#include "loader/host_file.h"

/* Fills in all but `node`. `name` is that of the file. */
void kf_dll_read(kf_pool *pool, kf_range bytes, const char *name, kf_host_file *file);

/* The first function that `needer` imports from the DLL `name`, and that `provider` lacks; else NULL. */
const char *kf_dll_lacking_import(kf_pool *pool, kf_range needer, const char *name, kf_range provider);

#endif
