/* `slim` and `repair`: what they are asked, and what they report. */
#ifndef KF_REWRITE_REWRITE_H
#define KF_REWRITE_REWRITE_H

#include "support/pool.h"
#include "survey/setups.h"
#include "target/target_list.h"

/* Any thread may call it, but only one at a time. */
typedef void kf_rewrite_progress(const char *activity, uint64_t done, uint64_t total);

typedef enum kf_layer_compression {
    KF_LAYERS_AS_BEFORE,
    KF_LAYERS_PLAIN,
    KF_LAYERS_GZIP,
    KF_LAYERS_ZSTD,
} kf_layer_compression;

typedef struct kf_rewrite_options {
    kf_setups setups;
    kf_words paths;
    const char *output; /* with neither this nor `dry_run`, files are replaced */
    bool dry_run;
    bool keep_ptx, compress, deep; /* slim */
    bool keeps_all;                /* slim, for `--gpu all` */
    kf_target_list targets;        /* slim; the setups are then the GPUs of these */
    kf_layer_compression layers;   /* of those that change in an image */
    const char *ptxas;             /* repair; may be NULL */
    kf_rewrite_progress *progress; /* may be NULL */
} kf_rewrite_options;

typedef enum kf_fate {
    KF_FATE_NO_CODE,
    KF_FATE_UNCHANGED,
    KF_FATE_REWRITTEN,
    KF_FATE_REMOVED,
    KF_FATE_FAILED, /* it is as it was, and `reason` is an error */
} kf_fate;

/* Sums that an archive takes over from its members. */
typedef struct kf_change_sums {
    uint64_t deep_bytes;         /* that only --deep would drop */
    uint64_t ptx_bytes, modules; /* that repair compiles */
    uint64_t old_form_bytes;     /* that --compress leaves to drivers without zstd */
    int driver; /* as a CUDA version, the oldest that runs any of the recompressed code; 0 for none */
} kf_change_sums;

/* A package, or a folder for the files of none. */
typedef struct kf_remainder {
    const char *name;
    uint64_t bytes, code_bytes;
} kf_remainder;

/* One of CUDA's libraries that nothing in an image loads, since another copy serves. */
typedef struct kf_second_copy {
    const char *path, *used;
    uint64_t bytes;
} kf_second_copy;

/* A container image's own bytes are those to pull. Unpacked, it counts the files of all layers. */
typedef struct kf_image_account {
    uint64_t unpacked_before, unpacked_after;
    size_t layers, rewritten_layers;
    bool is_compressed;                     /* the input was */
    KF_ARRAY(kf_remainder *) remains;       /* all that is unpacked, the largest first */
    KF_ARRAY(kf_second_copy) second_copies; /* likewise */
} kf_image_account;

/* What happened to one file. In a dry run, what would. */
typedef struct kf_change {
    const char *path, *output; /* `output` is NULL in a dry run and for a member */
    const char *package;       /* may be NULL */
    kf_fate fate;
    uint64_t bytes_before, bytes_after;
    uint64_t hole_bytes; /* of `bytes_after`, the new zeros that take no disk */
    uint64_t code_bytes; /* of `bytes_after`, the device code */
    kf_change_sums sums;
    kf_image_account *image; /* NULL for anything else */
    kf_text reason;          /* why it, or a member, was left as it is; may be empty */
    kf_text warning;         /* whole sentences; may be empty */
    bool may_not_run;        /* judged alone, the result fails on a named GPU */
    bool nothing_loads;      /* on any named GPU */
    bool is_for_other_gpus;  /* on each named GPU, in the gate's sense */
    bool is_loose_code;      /* it is device code with no host file around it */
    kf_target target;        /* of such a file's first image */
    bool is_unreadable;
    bool is_unopened;                   /* an archive, of which it is not known whether it has device code */
    bool was_not_repaired;              /* although it has the PTX, as when ptxas is missing or fails */
    KF_ARRAY(struct kf_change) members; /* of a package or image: those with device code */
    kf_pool pool;                       /* holds the members */
} kf_change;

typedef struct kf_rewrite_report {
    KF_ARRAY(kf_change) files; /* those with device code, and those that failed */
    kf_words results;          /* for each path, where its result is */
    kf_words notes;
    kf_pool pool;
} kf_rewrite_report;

/* A failure of one file is in the report, and the others go on. Free the report in any case. */
kf_status kf_slim(const kf_rewrite_options *options, kf_rewrite_report *report, kf_error *error);
kf_status kf_repair(const kf_rewrite_options *options, kf_rewrite_report *report, kf_error *error);

/* The file stays as it is, for a reason or after an error. */
void kf_change_leave(kf_change *change, const char *reason);
void kf_change_fail(kf_change *change, const char *message);

void kf_change_free(kf_change *change);
void kf_rewrite_report_free(kf_rewrite_report *report);

#endif
