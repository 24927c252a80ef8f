/* One installed Python distribution, as its .dist-info or .egg-info folder describes it. */
#ifndef KF_PACKAGES_DISTRIBUTION_H
#define KF_PACKAGES_DISTRIBUTION_H

#include "base/text.h"
#include "packages/requirement.h"

typedef struct kf_distribution {
    char name[KF_PYTHON_NAME_SIZE];
    const char *site; /* the folder that it is installed in */
    char *metadata;   /* the path of its own folder */
} kf_distribution;

typedef KF_ARRAY(kf_distribution) kf_distributions;

/* Adds those in `site`, which must outlive them. A folder that cannot be listed has none, as for Python. */
kf_status kf_distributions_add(kf_distributions *all, const char *site, kf_error *error);
void kf_distributions_free(kf_distributions *all);

/* The next two add words that the list owns. */
kf_status kf_distribution_requirements(const kf_distribution *distribution, kf_words *requirements,
                                       kf_error *error);
kf_status kf_distribution_list_files(const kf_distribution *distribution, kf_words *paths, kf_words *notes,
                                     kf_error *error);

/* The files and folders that RECORD does not give: an editable project's, and all unless `has_record`. */
kf_status kf_distribution_list_unrecorded(const kf_distribution *distribution, bool has_record,
                                          kf_words *paths, kf_error *error);

/* Whether `import name` reaches one of its files. */
kf_status kf_distribution_provides(const kf_distribution *distribution, const char *name, bool *provides,
                                   kf_error *error);

kf_status kf_words_add_new(kf_words *owned, kf_error *error, const char *format, ...) KF_PRINTF(3);
void kf_words_free_owned(kf_words *owned);

#endif
