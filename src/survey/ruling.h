/* How a file's result counts among the other files. A result is about one binary alone and never changes; the
 * gate gives each one a ruling, and reports print rulings. */
#ifndef KF_SURVEY_RULING_H
#define KF_SURVEY_RULING_H

#include "advice/result.h"

/* What judging a static library as a whole shows about one of its objects. */
typedef struct kf_library_part {
    kf_standing library;
    const char *excuse; /* why the object's own verdict does not count; NULL when it does */
    int oldest_driver;  /* of the whole library */
} kf_library_part;

typedef struct kf_library_parts {
    kf_library_part as_asked;
    kf_library_part with_new_driver; /* all zeros unless kf_full_result's field of that name applies */
} kf_library_parts;

typedef struct kf_ruling {
    const kf_result *result;
    kf_verdict verdict; /* the result's; or `none`, for another vendor's code beside code for this GPU */
    const char *expected_gap;     /* why the verdict does not count; NULL when it does */
    kf_advice note;               /* follows the advice, unless its text is NULL */
    kf_standing standing;         /* of the file that ships, which for an object is its static library */
    const char *compat_condition; /* "driver is too old by itself. It will do only if ..."; else NULL */
} kf_ruling;

/* The result's advice, without the fixes if the ruling leaves nothing to fix, and then the note. The text is
 * NULL past the end. */
kf_advice kf_ruling_advice(const kf_ruling *ruling, size_t index);

/* The same, without the advice whose bits are set in `hidden`; see kf_full_result. */
kf_advice kf_ruling_advice_without(const kf_ruling *ruling, size_t index, uint64_t hidden);

/* Whether this file lacks code, and that code is probably optional. */
static inline bool kf_ruling_is_optional(const kf_ruling *ruling) {
    return ruling->standing.optional && ruling->verdict >= KF_VERDICT_PARTIAL && !ruling->expected_gap;
}

/* Whether this file is a cause of `verdict`, which is that of many files. */
static inline bool kf_ruling_causes(const kf_ruling *ruling, kf_verdict verdict) {
    return ruling->standing.verdict == verdict && ruling->verdict > KF_VERDICT_NATIVE &&
           !ruling->expected_gap;
}

#endif
