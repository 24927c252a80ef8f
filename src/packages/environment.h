/* The one model of an environment: what is installed, which packages use the GPU, and what loads when they
 * do. Every command asks this. */
#ifndef KF_PACKAGES_ENVIRONMENT_H
#define KF_PACKAGES_ENVIRONMENT_H

#include "packages/linkage.h"
#include "packages/lock.h"

/* Where an environment is. Its paths are those of the system's tree. */
typedef struct kf_location {
    kf_system system;
    const char *prefix;    /* of a virtual or conda environment, or of an installed Python; may be NULL */
    kf_python python;      /* all zeros when there is none */
    const char *loose;     /* a plain folder or program; may be NULL */
    kf_words loose_files;  /* where only these of `loose` are meant */
    kf_words running;      /* the libraries that a process has loaded */
    const char *lock_path; /* of a lock or requirements file, which stands for what it would install */
    const kf_lock *lock;   /* once that was read; else NULL */
} kf_location;

typedef KF_ARRAY(kf_location) kf_locations;

/* What is at a path that a person gave: an environment, a folder of packages, a plain folder or a program. A
 * root gives each of its environments and programs. `own` has the variables for this machine. */
kf_locations kf_locations_at(kf_pool *pool, const kf_system *own, const char *path);

/* Each Python, conda environment and GPU program in a root, and each folder with other GPU code. A root with
 * none gives one empty location. */
kf_locations kf_locations_in_root(kf_pool *pool, const kf_system *root);

/* `site` is the folder of the packages that were fetched for it, and may be NULL. */
kf_location kf_location_of_lock(const kf_lock *lock, const char *site);

/* A package that uses the GPU, with its plug-ins and the libraries that it loads. */
typedef struct kf_use {
    kf_package *package;
    kf_packages used;
    kf_linkage_result linkage;
    bool was_named;
} kf_use;

typedef struct kf_environment {
    kf_location location;
    kf_host_processor processor; /* that it is judged for; may be unknown */
    kf_inventory inventory;
    KF_ARRAY(kf_use) uses; /* each after those that it uses */
    kf_words absent;       /* of the names that were asked for */
} kf_environment;

/* Takes the inventory. With an unknown `processor`, that of the environment's Python counts. */
kf_environment *kf_environment_read(kf_pool *pool, const kf_location *location, kf_host_processor processor);

/* Fills in `uses` and `absent`: for these packages by name, or for all if there are none. `vendor` is that of
 * the GPU. */
void kf_environment_link(kf_environment *environment, const kf_words *names, kf_vendor vendor);

/* All files of some packages and of what they require. */
typedef struct kf_listing {
    const kf_tree *tree;
    kf_words paths; /* files that may be of any kind or gone, and folders */
    kf_words notes;
    kf_words absent;             /* the packages asked for that are not installed */
    kf_environment *environment; /* that they are from; may be NULL */
} kf_listing;

/* A name is a package's with any extras, as in jax[cuda13], or else the one that imports it. */
kf_status kf_environment_list(kf_environment *environment, const kf_words *names, kf_listing *listing,
                              kf_error *error);

#endif
