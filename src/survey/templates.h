/* Kernels, grouped by the template that they are instances of. */
#ifndef KF_SURVEY_TEMPLATES_H
#define KF_SURVEY_TEMPLATES_H

#include "survey/survey.h"

typedef struct kf_template {
    const char *name;
    size_t kernels;
    uint64_t code_bytes; /* before compression, over all targets */
} kf_template;

typedef KF_ARRAY(kf_template *) kf_templates;

/* "ns::gemm<>" for "void ns::gemm<float, 4>(float*)". A kernel that is no template keeps its name. */
const char *kf_template_name(kf_pool *pool, const char *readable);

/* Of the kernels that were listed for a file; the largest first. */
kf_templates kf_templates_of(kf_pool *pool, const kf_file *file);

#endif
