/* The published builds of the well-known frameworks, and which one suits some GPUs and drivers. */
#ifndef KF_DOCTOR_BUILDS_H
#define KF_DOCTOR_BUILDS_H

#include "packages/frameworks.h"
#include "support/pool.h"
#include "survey/setups.h"

/* A row of data/builds.toml, which explains the members. */
typedef struct kf_build {
    kf_family family;
    int cuda; /* 0 for ROCm */
    const char *variant;
    const char *first, *last;
    int pythons[2];
    const char *x86_64, *aarch64, *windows, *perhaps; /* targets; each may be NULL */
    const char *on_pypi;                              /* may be NULL */
} kf_build;

typedef KF_ARRAY(kf_build) kf_builds;

/* The build behind a version such as 2.7.1+cu128. `cuda` is 0 when it is not known. NULL when the table lacks
 * it, or when somebody compiled it themselves. */
const kf_build *kf_published_build(kf_family family, const char *version, int cuda);

/* A sentence which says that the release is newer than the table; NULL when it is not. */
const char *kf_past_builds_note(kf_pool *pool, kf_family family, const char *version);

/* The builds that the text of torch/cuda/__init__.py lists for its own release. That list also names builds
 * that are not published, so it is empty for a release that the table has, and lacks those that have ended.
 */
kf_builds kf_builds_stated_by_torch(kf_pool *pool, const char *source, const char *version);

typedef struct kf_wish {
    kf_family family;
    const char *version; /* to keep, without a local part; may be empty */
    const kf_setups *setups;
    kf_host_processor processor;
    int python;       /* its minor version; 0 when it is not known */
    int cuda_major;   /* that the environment's other packages use; 0 for none */
    kf_builds stated; /* by the package itself, for a release that is newer than the table */
    bool is_windows;
    const char *unwanted; /* variants that another package has no build for; may be NULL */
} kf_wish;

typedef struct kf_suited_build {
    const kf_build *build; /* NULL when none suits */
    const char *version;
    bool is_on_pypi;
} kf_suited_build;

/* Of the builds that run on every setup, the one that changes least. */
kf_suited_build kf_choose_build(const kf_wish *wish);

/* The verdict on a published build. NULL when there is none for that system, or the table is in doubt. Free
 * it with kf_result_free. */
kf_result *kf_judge_build(const kf_build *build, kf_host_processor processor, bool is_windows,
                          const kf_setup *setup);

/* The verdict on a list of targets, as `check --targets` gives it. Free it with kf_result_free; may be NULL.
 */
kf_result *kf_judge_targets(const char *targets, int cuda, const kf_setup *setup);

#endif
