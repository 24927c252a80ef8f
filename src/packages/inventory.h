/* What an environment holds, by its metadata: packages, their binaries and their requirements. Everything
 * lives in the inventory's pool. Metadata that cannot be read gives a note. */
#ifndef KF_PACKAGES_INVENTORY_H
#define KF_PACKAGES_INVENTORY_H

#include "packages/frameworks.h"
#include "packages/installed.h"
#include "support/pool.h"
#include "target/target.h"

typedef struct kf_package kf_package;
typedef KF_ARRAY(kf_package *) kf_packages;

/* A library, a program, or a loose file of device code. */
typedef struct kf_asset {
    const char *path;
    kf_package *owner;
    const char *digest;   /* as its RECORD lists it; may be empty */
    uint64_t listed_size; /* likewise; 0 when it is not listed */
    bool exists;
    uint64_t device, inode, size;
    /* From its headers. */
    uint16_t machine; /* 0 unless it is a host's file for the environment's system */
    bool is_program;
    const char *soname; /* may be NULL */
    kf_words needed;
    bool has_device_code;
    kf_vendor vendor; /* of its device code, or of the GPU libraries that it needs */
} kf_asset;

typedef KF_ARRAY(kf_asset *) kf_assets;

typedef enum kf_demand {
    KF_NOT_ASKED, /* under an extra that nothing asks for */
    KF_IN_USE,    /* under an extra that seems to have been chosen, since what it names is installed */
    KF_REQUIRED,
} kf_demand;

typedef struct kf_requirement {
    const char *text;     /* "cuda-toolkit[cublas]==13.0", without its condition */
    const char *name;     /* normalised */
    const char *extras;   /* "[cublas]", or empty */
    const char *versions; /* "==13.0", or empty */
    const char *extra;    /* of its owner, under which it stands; may be empty */
    kf_demand demand;
    bool is_renamed;       /* by us, since its owner names a placeholder; so its extra cannot be installed */
    kf_package *installed; /* may be NULL, or of another version */
} kf_requirement;

struct kf_package {
    const char *name;      /* normalised */
    const char *title;     /* its name as people type it */
    const char *version;   /* may be empty */
    const char *site;      /* the folder that it is installed in */
    const char *metadata;  /* its .dist-info folder; NULL when it has none */
    const char *installer; /* "pip", "uv", "conda" and so on; may be empty */
    const char *conda_name;
    bool lacks_record;
    bool is_folder;                /* no package, but loose files */
    bool is_duplicate;             /* another of the same name is in its folder, and is the one that counts */
    const kf_framework *framework; /* may be NULL */
    kf_package *host;              /* the framework that it is a part or plug-in of; may be NULL */
    kf_package *links_with;        /* PyTorch, if this is an extension of it; else NULL */
    kf_assets assets;
    KF_ARRAY(kf_requirement) requirements;
    bool is_required;
    size_t index;
};

typedef struct kf_inventory {
    kf_pool *pool;
    kf_packages packages;
    kf_assets assets; /* of all packages, by inode */
    kf_words notes;
    bool is_windows; /* so its libraries are DLLs */
} kf_inventory;

/* Adds the distributions on a Python's path. */
void kf_inventory_add_python(kf_inventory *inventory, const kf_python *python);

/* Adds what conda says of the packages in `prefix` that concern GPUs. Call it after the function above. */
void kf_inventory_add_conda(kf_inventory *inventory, const char *prefix);

/* Adds the binaries at or below `path` to a package. */
void kf_inventory_add_files(kf_inventory *inventory, kf_package *package, const char *path);

/* Adds a folder or a program as a package of its own. NULL when memory runs out. */
kf_package *kf_inventory_add_loose(kf_inventory *inventory, const char *title, const char *path);

/* Both give NULL when memory runs out. */
kf_package *kf_inventory_add_package(kf_inventory *inventory, const char *title, const char *version);
kf_asset *kf_inventory_add_asset(kf_inventory *inventory, kf_package *owner, const char *path);

/* Adds a requirement of the form "name[extras] versions; condition", unless its condition rules it out. */
void kf_inventory_add_requirement(kf_inventory *inventory, kf_package *owner, const char *line,
                                  const kf_words *variables);

/* Call it after the last addition, and before kf_asset_at. */
void kf_inventory_sort(kf_inventory *inventory);

/* Whether a file of this name may hold GPU code or be linked with some. */
bool kf_is_named_as_asset(const char *path);

/* Each may give NULL. A name may be spelled in any way; a file is known under any of its links. */
kf_package *kf_package_named(const kf_inventory *inventory, const char *spelling);
kf_asset *kf_asset_at(const kf_inventory *inventory, const char *path);

/* The package itself, or the framework that it is a part of. */
static inline kf_package *kf_whole_of(kf_package *package) {
    return package->host ? package->host : package;
}

static inline kf_family kf_family_of(const kf_package *package) {
    return package->framework ? package->framework->family : KF_FAMILY_OTHER;
}

#endif
