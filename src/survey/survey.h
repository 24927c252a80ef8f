/* A survey: every binary found under some inputs, described and judged. All reports are made from one. */
#ifndef KF_SURVEY_SURVEY_H
#define KF_SURVEY_SURVEY_H

#include "formats/contents.h"
#include "packages/inventory.h"
#include "support/map.h"
#include "survey/ruling.h"
#include "survey/setup.h"
#include "target/forward_compatibility.h"
#include "target/target.h"
#include "verdict/target_set.h"
#include "verdict/version_bounds.h"

#include <kernfit/verdict.h>
#include <string.h>

/* A kernel, over all its images. */
typedef struct kf_kernel_total {
    const char *name;
    const char *readable; /* NULL when the name is not mangled */
    uint64_t code_bytes;
    size_t working_module; /* while rows are joined: 1 + the last module in which it has a working body */
    bool wanted;
} kf_kernel_total;

/* A kernel in one image. */
typedef struct kf_kernel_row {
    kf_kernel kernel; /* its name is that of `total` */
    kf_kernel_total *total;
    kf_target target;
    bool is_stub;
    size_t module;
} kf_kernel_row;

/* What a user fetches in one piece: a package, a file that was named, or the other files of a folder. */
typedef struct kf_download {
    const char *path;
    uint64_t bytes;
    uint64_t device_bytes; /* as first estimated */
} kf_download;

/* A binary with device code, or a file that could not be read. */
typedef struct kf_file {
    const char *path;
    const char *error; /* NULL unless it could not be read; then nothing below is set */
    size_t input;
    size_t member_size;   /* for an object in a static library, of the "/NAME" that ends its path; else 0 */
    kf_identity identity; /* of a file on disk; all zeros for a member of an archive */
    size_t serial;        /* no other file has the same */
    bool filtered_out;    /* during a scan: it stays only if a link gives it a name that the patterns want */
    bool is_packed;       /* it was compressed in an archive */
    const kf_download *download; /* that holds it; NULL unless downloads were asked for, and for a pipe */
    const kf_package *package;   /* the Python package that owns it; may be NULL */
    kf_contents contents;        /* its info; its modules and images too, if they were asked for */
    kf_target_set targets;
    kf_span drivers; /* see kf_drivers_for_contents */
    size_t unregistered_modules, link_inputs, linked_modules;
    size_t text_modules;             /* PTX in a data section; these are among the unregistered ones */
    KF_ARRAY(kf_kernel_row) kernels; /* in file order */
    KF_ARRAY(kf_kernel_total *) kernel_totals;
    kf_pool kernel_pool;             /* holds those totals */
    size_t unlisted_images;          /* whose kernels cannot be listed */
    kf_result **results;             /* one for each setup */
    kf_library_parts *library_parts; /* likewise, for an object in a static library; else NULL */
    kf_ruling *rulings;              /* likewise, once the gate has applied the rules across files */
    kf_cuda_compat compat;           /* only of the files in the survey's `compat_drivers` */
} kf_file;

/* How much of the path names the file that ships: all of it, or the static library. */
static inline size_t kf_shipped_path_size(const kf_file *file) {
    return strlen(file->path) - file->member_size;
}

typedef KF_ARRAY(kf_file) kf_files;

typedef struct kf_missing_library {
    const char *name, *needed_by;
    const char *symbol; /* not NULL when the library is there, but lacks this. Its name may then be empty */
    bool counts; /* a program or package that was named cannot start without it, or it is CUDA's runtime */
} kf_missing_library;

/* A container image, for one platform. */
typedef struct kf_surveyed_image {
    const char *path;
    kf_host_processor processor;
    kf_words variables; /* "NAME=value" */
} kf_surveyed_image;

typedef KF_ARRAY(kf_surveyed_image) kf_surveyed_images;

/* Its pool holds all of it, apart from the list of files and what the library made for them. */
typedef struct kf_survey {
    kf_pool pool;
    kf_files files;          /* by input, then by path */
    kf_files compat_drivers; /* likewise; each has only its path, input and compat */
    kf_surveyed_images images;
    KF_ARRAY(kf_setup) setups;
    KF_ARRAY(kf_download *) downloads; /* if they were asked for */
    kf_packages packages;              /* sorted by name */
    KF_ARRAY(kf_missing_library) missing_libraries;
    kf_words notes;
    const char *caveat; /* the note that only qualifies a pass; may be NULL */
    kf_map texts;       /* that rulings point to */
    size_t files_seen;  /* with or without device code */
} kf_survey;

void kf_survey_free(kf_survey *survey);

size_t kf_survey_error_count(const kf_survey *survey);

bool kf_file_has_vendor(const kf_file *file, kf_vendor vendor);

/* Releases what a binary was found to hold. The path and the error are not the file's own. */
void kf_file_free(kf_file *file, size_t setup_count);
void kf_file_free_results(kf_file *file, size_t setup_count);

/* Gives a copy of `text` that lives as long as the survey. Equal texts share one copy. */
const char *kf_survey_keep_text(kf_survey *survey, const kf_text *text);

/* Adds a sentence to the survey's notes, and frees `text`. */
void kf_survey_add_note(kf_survey *survey, kf_text *text);

#endif
