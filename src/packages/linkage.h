/* What happens when a package's GPU code is loaded: which libraries come in, and what is lacking. */
#ifndef KF_PACKAGES_LINKAGE_H
#define KF_PACKAGES_LINKAGE_H

#include "loader/library_search.h"
#include "loader/symbols.h"
#include "packages/relations.h"

/* A library that was asked for. */
typedef struct kf_link {
    const char *name;
    const char *path;      /* NULL when it is missing */
    const char *needed_by; /* a path; NULL for a file that the package loads itself */
    const kf_asset *asset; /* NULL when no package owns the file */
    /* A package's file of this name that is not the one loaded: hidden, out of the loader's reach, or gone.
     */
    const kf_asset *unused;
    const char *passed_over; /* on Windows, a copy on PATH where the search leaves PATH out */
    const char *variable;    /* LD_LIBRARY_PATH or LD_PRELOAD, when that brought it in */
    bool is_preloaded;       /* the loader would not find it, unless Python code had loaded it by its path */
    bool is_borrowed;        /* it is there only in a program that has imported PyTorch first */
    bool is_optional;        /* only some functions open it */
    bool is_inherited;       /* the framework that the package extends had loaded it already */
} kf_link;

/* A symbol or symbol version that nothing defines. */
typedef struct kf_unbound {
    kf_import import;
    const kf_link *needer;
    const kf_link *provider; /* the library that should have had it; may be NULL */
} kf_unbound;

typedef struct kf_linkage_result {
    KF_ARRAY(kf_link) links;
    size_t missing_count; /* without the optional ones */
    kf_unbound unbound;   /* the first; symbols are checked only when no library is missing */
    size_t unbound_count;
    const kf_asset *entry; /* the largest of the files that the package loads itself; may be NULL */
} kf_linkage_result;

/* What the linkages of one environment share. */
typedef struct kf_linker {
    const kf_inventory *inventory;
    const char *python; /* its RPATH serves all that it loads; may be NULL */
    kf_words running;   /* the libraries that a running process has loaded already */
    kf_vendor vendor;   /* of the GPU, for a package that has files for both */
    kf_view cache;
    KF_ARRAY(struct kf_symbols_of_file *) symbols;
} kf_linker;

void kf_linker_open(kf_linker *linker);
void kf_linker_close(kf_linker *linker);

/* Loads the files that the package needs in order to use the GPU. Plug-ins that nothing loads stay out. */
kf_linkage_result kf_link_package(kf_linker *linker, kf_package *package);

/* Loads these files of the package, in order. */
kf_linkage_result kf_link_files(kf_linker *linker, kf_package *package, const kf_assets *entries);

/* The same by the rules of Windows. For linkage.c. */
kf_linkage_result kf_link_dlls(kf_linker *linker, kf_package *package, const kf_assets *entries,
                               const kf_asset *largest);

/* An environment for another processor is examined without its system, so only its own and CUDA's count. */
bool kf_is_missing(const kf_linkage_result *linkage, const kf_link *link);

/* The files that a framework's table names, where the package has them. */
kf_assets kf_known_entries(const kf_inventory *inventory, const kf_package *package);

/* Whether two paths differ only in their numbers, as those of builds for several versions do. */
bool kf_are_alternatives(const char *left, const char *right);

/* The major version of CUDA that a package was built with; 0 when it does not show. */
int kf_cuda_major_of(const kf_inventory *inventory, const kf_package *package);

/* The same for the libraries that a framework opens by name, which its requirements show. */
int kf_cuda_major_opened_by(const kf_inventory *inventory, const kf_package *package);

/* Fills in `unbound`. For linkage.c. */
void kf_bind_symbols(kf_linker *linker, const kf_package *package, const kf_loaded *loaded,
                     kf_linkage_result *result);

#endif
