#include "verdict/remedy.h"

#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/kernels.h"
#include "verdict/slimmed.h"
#include "verdict/version_bounds.h"

/* From the headers alone, since a link or a trial may have changed the module's state. */
static kf_choice choice_of(const kf_judgement *judgement, size_t module) {
    return kf_choose(kf_module_at(judgement, module), kf_images_of(judgement, module), judgement->gpu.target,
                     &judgement->driver);
}

/* Only there can a container grow. */
static bool can_grow(const kf_judgement *judgement, size_t module) {
    const kf_module *about = kf_module_at(judgement, module);
    const kf_format format = judgement->contents->info.format;
    return about->format == KF_FORMAT_FATBIN && about->role != KF_ROLE_UNREGISTERED &&
           (format == KF_FORMAT_FATBIN || (format == KF_FORMAT_ELF && about->section));
}

static kf_remedy compilation_of(const kf_judgement *judgement, size_t module, int index) {
    const kf_image *image = &kf_images_of(judgement, module)[index];
    const kf_target target = {
        .kind = KF_CODE_SASS, .suffix = image->target.suffix, .arch = judgement->gpu.target.arch};
    const kf_release *release = kf_release_of_ptx(image->ptx_version);
    const int reads = image->target.kind == KF_CODE_SASS ? KF_MAX(image->toolkit, image->oldest_toolkit)
                      : release                          ? release->cuda
                                                         : kf_newest_release()->cuda + 10;
    return (kf_remedy){image->opaque ? KF_REMEDY_NONE : KF_REMEDY_COMPILE, index, target,
                       KF_MAX(reads, kf_first_toolkit(target))};
}

static kf_remedy if_a_toolkit_serves(const kf_judgement *judgement, kf_remedy remedy) {
    const int last = kf_toolkits_for_gpu(kf_current_capability(remedy.target.arch)).newest;
    return (!last || remedy.toolkit <= last) && kf_driver_runs_toolkit(&judgement->driver, remedy.toolkit)
               ? remedy
               : (kf_remedy){0};
}

static kf_remedy remedy_alone(const kf_judgement *judgement, size_t module) {
    const kf_choice choice = choice_of(judgement, module);
    if (choice.image < 0)
        return (kf_remedy){0};
    const kf_image *image = &kf_images_of(judgement, module)[choice.image];
    if (image->target.kind == KF_CODE_PTX)
        return if_a_toolkit_serves(judgement, compilation_of(judgement, module, choice.image));
    return (kf_remedy){.kind = choice.reasons == KF_BIT(KF_REASON_COMPRESSION_TOO_NEW) && !image->opaque
                                   ? KF_REMEDY_RECOMPRESS
                                   : KF_REMEDY_NONE,
                       .image = choice.image};
}

static kf_remedy remedy_of_link(const kf_judgement *judgement) {
    kf_remedy link = {.kind = KF_REMEDY_LINK};
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        if (kf_module_at(judgement, i)->role != KF_ROLE_LINK_INPUT)
            continue;
        const int image = choice_of(judgement, i).image;
        const kf_remedy input = image < 0 ? (kf_remedy){0} : compilation_of(judgement, i, image);
        if (!input.kind)
            return input;
        link.target = input.target.suffix >= link.target.suffix ? input.target : link.target;
        link.toolkit = KF_MAX(link.toolkit, input.toolkit);
    }
    return if_a_toolkit_serves(judgement, link);
}

/* A file does not show which input went into which link, so there must be just one link, besides the stubs
 * that nvcc adds. SIZE_MAX when there is no such module. */
static kf_status find_only_link(const kf_judgement *judgement, size_t *link) {
    size_t count = 0;
    for (size_t i = 0; judgement->has_link_inputs && i < kf_module_count(judgement); i++) {
        const kf_role role = kf_module_at(judgement, i)->role;
        const kf_image_summary *summary = NULL;
        if (role == KF_ROLE_DEVICE_LINKED || role == KF_ROLE_MAYBE_LINKED)
            KF_TRY(kf_module_kernels(judgement, i, &summary));
        if (summary && !kf_summary_is_empty(summary)) {
            *link = i;
            count += role == KF_ROLE_DEVICE_LINKED ? 1 : 2;
        }
    }
    if (count != 1)
        *link = SIZE_MAX;
    return KF_OK;
}

kf_status kf_find_remedies(const kf_judgement *judgement, kf_remedy *remedies, bool *cures) {
    const bool may_help =
        judgement->gpu.target.kind == KF_CODE_SASS && !judgement->obstacles && !judgement->driver.force_jit;
    bool relinks = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        relinks |= judgement->states[i].relinked;
    size_t link = SIZE_MAX;
    if (may_help && relinks)
        KF_TRY(find_only_link(judgement, &link));
    *cures = may_help && !kf_lost_code_to_slimming(judgement);
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const bool is_input =
            judgement->has_link_inputs && kf_module_at(judgement, i)->role == KF_ROLE_LINK_INPUT;
        const kf_outcome outcome = judgement->states[i].outcome;
        remedies[i] = (kf_remedy){0};
        if (may_help && can_grow(judgement, i) && !is_input)
            remedies[i] = i == link && choice_of(judgement, i).image < 0 ? remedy_of_link(judgement)
                                                                         : remedy_alone(judgement, i);
        /* The other links are stubs. */
        *cures &= remedies[i].kind || (outcome != KF_OUTCOME_JIT && !kf_outcome_is_lacking(outcome)) ||
                  (judgement->states[i].relinked && link != SIZE_MAX && i != link && !is_input);
    }
    return KF_OK;
}
