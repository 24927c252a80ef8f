/* What the checks of one diagnosis share. Each check is in a file of its own. */
#ifndef KF_DOCTOR_EXAMINATION_H
#define KF_DOCTOR_EXAMINATION_H

#include "doctor/doctor.h"
#include "packages/linkage.h"
#include "support/map.h"

/* A package that gets a line in the report, with its plug-ins and the libraries that it loads. */
typedef struct kf_examined {
    kf_package *package;
    kf_packages used;
    kf_linkage_result linkage;
    kf_health health;
    const char *remark;
    bool was_named;
    bool has_finding;
    bool is_settled; /* the root cause is found, so further checks would only list its effects */
} kf_examined;

typedef struct kf_examination {
    kf_pool *pool;
    const kf_doctor_request *request;
    const kf_location *location; /* all paths here, and in the inventory, are paths in its system's tree */
    const kf_environment *environment;
    kf_diagnosis *diagnosis;
    kf_inventory inventory;
    kf_installer installer;
    kf_host_processor processor; /* of the machine that is asked about */
    KF_ARRAY(kf_examined) packages;
    kf_survey survey;
    kf_map places; /* of the examined packages, by their index */
    kf_map causes; /* the findings so far, by what would make a later one the same */
    kf_map wanted; /* the words of their steps */
} kf_examination;

/* Add all packages before the first check, since they move. */
void kf_examination_add(kf_examination *exam, kf_examined examined);

/* Adds a finding, and sets the package's health by it. `examined` is NULL for the machine. A cause that an
 * earlier package has shown is not shown again. */
void kf_add_finding(kf_examination *exam, kf_examined *examined, kf_finding finding);

/* Makes the package's health at least this bad, with a remark in place of a finding. */
void kf_remark(kf_examined *examined, kf_health health, const char *remark);

/* Whether the cure of a finding so far installs this requirement. */
bool kf_is_wanted_already(const kf_examination *exam, const char *requirement);

/* NULL for a package that has no line of its own. */
kf_examined *kf_examined_as(const kf_examination *exam, const kf_package *package);

/* PyTorch, if the package is a Triton that came with it; else NULL. */
const kf_examined *kf_torch_that_brought(const kf_examination *exam, const kf_examined *examined);

/* "torch 2.6.0", and "torch==2.6.0". */
const char *kf_label_of(kf_pool *pool, const kf_package *package);
const char *kf_pinned(kf_pool *pool, const kf_package *package);

/* The checks. The first two are about the whole environment. */
void kf_check_machine(kf_examination *exam);
void kf_check_overwritten_files(kf_examination *exam);
void kf_check_processor(kf_examination *exam, kf_examined *examined);
void kf_check_cpu_only(kf_examination *exam, kf_examined *examined);
void kf_check_framework_version(kf_examination *exam, kf_examined *examined);
void kf_check_bitsandbytes(kf_examination *exam, kf_examined *examined);
void kf_check_device_code(kf_examination *exam, kf_examined *examined);
void kf_check_libraries(kf_examination *exam, kf_examined *examined);
void kf_check_symbols(kf_examination *exam, kf_examined *examined);
void kf_check_requirements(kf_examination *exam, kf_examined *examined);
void kf_check_compilers(kf_examination *exam, kf_examined *examined);

/* Reads the device code of all packages in one survey. */
kf_status kf_survey_packages(kf_examination *exam, kf_error *error);

/* Whether it is a framework in a build that cannot use a GPU, or a folder without GPU code. */
bool kf_is_cpu_only(const kf_examination *exam, const kf_examined *examined);

/* Whether a variable made the loader take this library in place of one that the package brought. */
bool kf_is_shadowing(const kf_examined *examined, const kf_link *link);

/* `effect` is a clause on what goes wrong; NULL gives a warning. */
void kf_report_shadowing(kf_examination *exam, kf_examined *examined, const kf_link *link,
                         const char *effect);

/* The first requirement of the package, or of what it uses, that `installed` does not meet; NULL if none. */
const kf_requirement *kf_requirement_broken_by(const kf_examined *examined, const kf_package *installed);

/* The environment's files and variables. */
static inline const kf_tree *kf_tree_of(const kf_examination *exam) {
    return exam->location->system.tree;
}

static inline const char *kf_setting(const kf_examination *exam, const char *variable) {
    return kf_variable(&exam->location->system, variable);
}

static inline const char *kf_real_path_in(const kf_examination *exam, const char *path) {
    return kf_tree_real_path(exam->pool, kf_tree_of(exam), path);
}

/* The start of a small text file; empty when it cannot be read. */
const char *kf_peek(const kf_examination *exam, const char *folder, const char *name);

static inline const char *kf_search_variable(const kf_examination *exam) {
    return exam->inventory.is_windows ? "PATH" : "LD_LIBRARY_PATH";
}

/* Reports the causes of a missing library that only Windows has. False when it is none of them. */
bool kf_report_missing_dll(kf_examination *exam, kf_examined *examined, const kf_link *link);

/* The cures that several checks share. */
kf_cure kf_cure_by_reinstalling(kf_examination *exam, const kf_package *package);
kf_cure kf_cure_by_other_build(kf_examination *exam, const kf_examined *examined);
kf_cure kf_cure_by_matching_torch(kf_examination *exam, const kf_package *extension);
kf_cure kf_cure_by_other_release(kf_examination *exam, const kf_package *extension, const kf_package *torch);
kf_cure kf_cure_by_requirements(kf_examination *exam, const kf_words *requirements);

/* What torch/version.py says of "cuda" or "hip", such as "12.8"; NULL when it has no such version. */
const char *kf_version_stated_by_torch(const kf_examination *exam, const kf_package *torch, const char *name);

/* The major version of CUDA that the environment's other packages use; 0 when there is none. */
int kf_cuda_major_beside(const kf_examination *exam, const kf_package *package);

#endif
