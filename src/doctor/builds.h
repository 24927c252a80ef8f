/* The published builds of the well-known frameworks, and which one suits some GPUs and drivers. */
#ifndef KF_DOCTOR_BUILDS_H
#define KF_DOCTOR_BUILDS_H

#include "packages/frameworks.h"
#include "support/pool.h"
#include "survey/setups.h"

typedef struct kf_build { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of the table */
    kf_family family;
    const char *variant;      /* PyTorch's index, JAX's extra, or the distribution's name */
    int cuda;                 /* 0 for ROCm */
    const char *first, *last; /* the releases that have this build */
    int pythons[2];           /* the minor versions of Python 3 that the last of them serves */
    const char *targets[3];   /* on x86-64; on Arm, if there is such a build; on Windows, if they differ */
    const char *on_pypi;      /* for PyTorch, the releases of which PyPI has this build; may be NULL */
} kf_build;

typedef KF_ARRAY(kf_build) kf_builds;

const kf_build *kf_known_builds(size_t *count);

/* The builds that the text of torch/cuda/__init__.py lists for its own release. */
kf_builds kf_builds_stated_by_torch(kf_pool *pool, const char *source, const char *version);

typedef struct kf_wish {
    kf_family family;
    const char *version; /* to keep, without a local part; may be empty */
    const kf_setups *setups;
    kf_host_processor processor;
    int python;       /* its minor version; 0 when it is not known */
    int cuda_major;   /* that the environment's other packages use; 0 for none */
    kf_builds stated; /* by the package itself; they replace the table's for its release */
    bool is_windows;
} kf_wish;

typedef struct kf_suited_build {
    const kf_build *build; /* NULL when none suits */
    const char *version;
    bool is_on_pypi;
} kf_suited_build;

/* Of the builds that run on every setup, the one that changes least. */
kf_suited_build kf_choose_build(const kf_wish *wish);

bool kf_build_has_release(const kf_build *build, const char *version);

/* The verdict on a list of targets, as `check --targets` gives it. Free it with kf_result_free; may be NULL.
 */
kf_result *kf_judge_targets(const char *targets, int cuda, const kf_setup *setup);

#endif
