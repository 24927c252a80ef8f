/* Which published build of a well-known framework suits some GPUs and drivers. */
#ifndef KF_CATALOGUE_CHOICE_H
#define KF_CATALOGUE_CHOICE_H

#include "catalogue/catalogue.h"

/* The build behind a version such as 2.7.1+cu128. `cuda` is 0 when it is not known. NULL when the catalogue
 * lacks it, or when somebody compiled it themselves. */
const kf_build *kf_published_build(kf_family family, const char *version, int cuda, kf_platform platform);

/* A sentence which says that the release is newer than the catalogue; NULL when it is not. The first takes a
 * framework, and the second any project. */
const char *kf_past_builds_note(kf_pool *pool, kf_family family, const char *version);
const char *kf_past_catalogue_note(kf_pool *pool, const char *name, const char *version);

/* The builds that the text of torch/cuda/__init__.py lists for its own release. That list also names builds
 * that are not published, so it is empty for a release that the catalogue has, and lacks those that have
 * ended.
 */
kf_builds kf_builds_stated_by_torch(kf_pool *pool, const char *source, const char *version);

typedef struct kf_wish {
    kf_family family;
    const char *version; /* to keep, without a local part; empty for the newest */
    const kf_setups *setups;
    kf_host_processor processor;
    int python;       /* its minor version; 0 when it is not known */
    int cuda_major;   /* that the environment's other packages use; 0 for none */
    kf_builds stated; /* by the package itself, for a release that is newer than the catalogue */
    bool is_windows;
    const char *unwanted; /* variants that another package has no build for; may be NULL */
    const char *project;  /* where it has no family: one whose other releases and twins, such as xgboost-cu12,
                             will do */
    /* What a build would do to the rest of an environment, which weighs most. Below 0 rules it out. May be
     * NULL. */
    long (*harm)(const void *context, const kf_build *build);
    /* Has the last word on each build that would do otherwise; may be NULL. */
    bool (*accepts)(const void *context, const kf_build *build);
    const void *context;
} kf_wish;

typedef struct kf_suited_build {
    const kf_build *build; /* NULL when none suits */
    const char *version;   /* without a local part */
    bool is_on_pypi;
    bool is_unseen; /* the release is newer than the catalogue, so no command may pin it */
} kf_suited_build;

/* Of the builds that run on every setup, the one that changes least. */
kf_suited_build kf_choose_build(const kf_wish *wish);

/* Whether the catalogue has builds of a project or of its twins. */
bool kf_has_other_builds(const char *project);

/* For each setup, whether the build that serves the most hosts leaves it out. NULL when that build leaves out
 * none, or there is no such build. */
bool *kf_setups_to_give_up(kf_pool *pool, const kf_wish *wish);

#endif
