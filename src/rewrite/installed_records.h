/* The RECORD files of installed packages, which must follow the files that they list. All paths are resolved.
 */
#ifndef KF_REWRITE_INSTALLED_RECORDS_H
#define KF_REWRITE_INSTALLED_RECORDS_H

#include "rewrite/record_text.h"
#include "rewrite/system.h"

#include <pthread.h>

typedef struct kf_installed_record {
    char *path;
    char *output; /* where it is saved */
    kf_text text;
    bool is_unsaved;
} kf_installed_record;

/* Any thread may find, update and save. */
typedef struct kf_installed_records {
    KF_ARRAY(kf_installed_record) all;
    pthread_mutex_t lock;
} kf_installed_records;

/* Reads one, unless it is known or unreadable. With `output` NULL it is never saved. */
kf_status kf_records_add(kf_installed_records *records, const char *path, const char *output,
                         kf_error *error);

/* Adds those of each folder above `path`, since a package's folder or one library may be named alone. */
kf_status kf_records_add_above(kf_installed_records *records, const char *path, bool are_saved,
                               kf_error *error);

/* The name of the package that lists a file; NULL when none does. The caller frees it. */
kf_status kf_records_find_package(kf_installed_records *records, const char *path, char **package,
                                  kf_error *error);

/* As kf_record_update, in every one that lists the file. */
kf_status kf_records_update(kf_installed_records *records, const char *path, const char *fields,
                            kf_error *error);

/* Whether any of them will be written. If none will, no file needs its hash. */
bool kf_records_will_be_saved(const kf_installed_records *records);

kf_status kf_records_save(kf_installed_records *records, kf_error *error);

void kf_records_free(kf_installed_records *records);

#endif
