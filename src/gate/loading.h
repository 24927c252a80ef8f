/* How the gate is told what loads. */
#ifndef KF_GATE_LOADING_H
#define KF_GATE_LOADING_H

#include "scan/inputs.h"
#include "survey/survey.h"

/* Where several packages use one file, the last of these that applies counts. */
typedef enum kf_loading {
    KF_LOADING_UNUSED,     /* a library of NVIDIA's or AMD's wheels that no package is known to load */
    KF_LOADING_NOT_CHOSEN, /* a build in whose place its package loads another */
    KF_LOADING_ON_DEMAND,  /* only some functions open it */
    KF_LOADING_SHIPPED,    /* any other file of the package, or of one that it requires */
    KF_LOADING_LOADED,
    KF_LOADING_MAIN,   /* the package is of no use without it, or another build of it */
    KF_LOADING_CHOSEN, /* the same, and it is the very build that the package loads */
} kf_loading;

/* A file that bears on a package. */
typedef struct kf_part {
    const char *path;      /* in the environment's tree */
    const kf_asset *asset; /* NULL for one of the system's */
    const kf_link *link;   /* NULL unless the package loads it */
    kf_loading loading;
    const kf_asset *build; /* that loads it, if that has alternatives; else NULL */
    const kf_file *file;   /* in the survey, once the gate has ruled; NULL if it has no device code */
} kf_part;

typedef KF_ARRAY(kf_part) kf_parts;

typedef struct kf_loads {
    const kf_tree *tree;
    KF_ARRAY(kf_parts) uses; /* one for each of the environment's; a package's own files come first */
    kf_parts unused;
    kf_words drivers; /* the copies of libcuda, among which may be cuda-compat's */
} kf_loads;

/* The environment must have been linked. The result lives in its pool. */
kf_loads *kf_loads_of(const kf_environment *environment);

/* What the gate has been told of one file of a survey. All zeros is nothing. */
typedef struct kf_told {
    const kf_part *part;
    const kf_file *build; /* the file of the part's `build` */
} kf_told;

/* Gives each part its file, and adds what the parts say to `told`, which has one entry for each file. */
void kf_tell(const kf_survey *survey, kf_loads *loads, kf_told *told);

/* The same for the inputs that are folders or installed packages. Reading them again takes time, so it is
 * done only where some file on disk does not run. */
void kf_tell_of_inputs(kf_pool *pool, const kf_survey *survey, const kf_inputs *inputs, kf_told *told);

#endif
