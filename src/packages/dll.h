/* What the loader of Windows reads in a DLL or program. Names of DLLs are given in small letters, since it
 * ignores their case. */
#ifndef KF_PACKAGES_DLL_H
#define KF_PACKAGES_DLL_H

#include "packages/inventory.h"

/* Fills in what the headers tell, with `machine` as ELF numbers it. That stays 0 for any other file. */
void kf_dll_read(kf_pool *pool, kf_asset *asset);

/* The first function that `needer` imports by name from `provider`, and that the latter lacks; else NULL. */
const char *kf_dll_lacking_import(kf_pool *pool, const kf_asset *needer, const kf_asset *provider);

#endif
