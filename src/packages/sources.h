/* What a package's Python files show: which binaries its import reaches, and what they speak of. */
#ifndef KF_PACKAGES_SOURCES_H
#define KF_PACKAGES_SOURCES_H

#include "packages/inventory.h"

/* Sets `imported` on the extension modules of the package and its parts, once. */
void kf_follow_own_imports(const kf_inventory *inventory, kf_package *package);

/* The extension modules, of any package, that an import loads. They may be gone. */
typedef struct kf_reach {
    kf_assets needed;
    kf_assets tried; /* it goes on when their import fails */
} kf_reach;

/* This reads a thousand files for a framework, so ask only where something seems wrong. */
kf_reach kf_reach_of(const kf_inventory *inventory, kf_package *package);

/* Whether it is named as a module of Python, and not as a library. */
bool kf_is_extension_module(const kf_asset *asset);

/* Whether any of its Python files holds one of the texts, of which the last is NULL. */
bool kf_sources_mention(const kf_inventory *inventory, const kf_package *package, const char *const *texts);

/* How many in a hundred of them do, judged by the starts of a few. */
int kf_share_of_sources(const kf_inventory *inventory, const kf_package *package, const char *const *texts);

#endif
