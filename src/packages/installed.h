/* The files of installed Python distributions and of those that they require, from their metadata alone. */
#ifndef KF_PACKAGES_INSTALLED_H
#define KF_PACKAGES_INSTALLED_H

#include "survey/survey.h"

typedef struct kf_python {
    const char *program;
    kf_words folders;   /* its sys.path */
    kf_words variables; /* "name=value", for the conditions of requirements */
} kf_python;

/* Owns its words. */
typedef struct kf_installed {
    kf_words paths;  /* files that may be of any kind or gone, and folders */
    kf_words absent; /* the packages asked for that are not installed */
    kf_words notes;
    char *python;
    kf_words folders, variables; /* of that Python */
} kf_installed;

/* A package is a distribution's name with any extras, as in jax[cuda13], or else the name that imports it.
 * Free `found` in any case. */
kf_status kf_installed_find(const kf_python *python, const kf_words *packages, kf_installed *found,
                            kf_error *error);

/* Adds the notes to a survey of the paths, and each absent package as an input that could not be read. */
kf_status kf_installed_annotate(const kf_installed *found, kf_survey *survey, kf_error *error);

void kf_installed_free(kf_installed *found);

#endif
