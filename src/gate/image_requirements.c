#include "gate/image_requirements.h"

#include "target/gpu_facts.h"
#include "target/versions.h"
#include "tree/roots.h"

#include <stdlib.h>
#include <strings.h>

/* "And" takes the least of its terms, and "or" the greatest. */
typedef enum truth { NO, PERHAPS, YES, INVALID } truth;

static const char *value_of(const kf_words *variables, const char *name) {
    const char *value = kf_variable(&(kf_system){.variables = *variables}, name);
    return value ? value : "";
}

bool kf_is_legacy_image(const kf_words *variables) {
    return *value_of(variables, "CUDA_VERSION") && !*value_of(variables, "NVIDIA_REQUIRE_CUDA");
}

/* NVML's names. A model does not always tell which it has: an A100 is "nvidia" or "tesla", by the driver. */
static const char *brands_of(const kf_gpu *gpu) {
    const kf_market market = kf_gpu_market(gpu);
    if (market == KF_MARKET_CONSUMER)
        return strstr(gpu->name, "GeForce") ? "geforce" : "titan titanrtx geforce nvidia";
    if (market == KF_MARKET_WORKSTATION)
        return "quadro quadrortx nvidiartx nvidia";
    return kf_gpu_takes_cuda_compat(gpu) ? "tesla nvidia" : "geforce quadro tesla nvidia nvidiartx";
}

/* Where `own` is only the start of a version, the rest of it may decide. */
static truth compare_versions(const char *own, bool is_partial, const char *sign, const char *other) {
    if (other[strspn(other, "0123456789.")] || *other == '.')
        return INVALID;
    int order = 0;
    while (!order && (*own || *other)) {
        if (!*own && is_partial && other[strspn(other, ".0")])
            return PERHAPS;
        char *ends[2];
        const unsigned long numbers[2] = {strtoul(own, &ends[0], 10), strtoul(other, &ends[1], 10)};
        order = KF_COMPARE(numbers[0], numbers[1]);
        own = ends[0] + strspn(ends[0], ".");
        other = ends[1] + strspn(ends[1], ".");
    }
    order = !order && is_partial ? 1 : order;
    const bool holds = *sign == '!' ? order != 0
                                    : strchr(sign, order < 0   ? '<'
                                                   : order > 0 ? '>'
                                                               : '=') != NULL;
    return holds ? YES : NO;
}

static truth compare_driver(kf_pool *pool, const kf_driver *driver, const char *sign, const char *value) {
    const bool is_stated = *driver->version && !driver->version[strspn(driver->version, "0123456789.")];
    if (*driver->version && !is_stated)
        return PERHAPS;
    const char *own = is_stated ? driver->version : kf_compose(pool, "%d", kf_driver_branch(driver));
    return compare_versions(own, !strchr(own, '.'), sign, value);
}

/* A driver that was not named is taken to be new enough. */
static truth evaluate_term(kf_pool *pool, const char *term, const kf_setup *setup, const char *brand) {
    const char *key = kf_small_letters(pool, kf_pool_copy(pool, term, strcspn(term, "<>=!")));
    const char *sign = kf_pool_copy(pool, term + strlen(key), strspn(term + strlen(key), "<>=!"));
    const char *value = term + strlen(key) + strlen(sign);
    if (!*value || !kf_list_matches("= ! != < <= > >=", sign))
        return INVALID;
    if (strcmp(key, "brand") == 0)
        return !strchr("=!", *sign) ? INVALID : (strcasecmp(brand, value) == 0) == (*sign == '=') ? YES : NO;
    if (strcmp(key, "arch") == 0)
        return compare_versions(kf_gpu_capability(&setup->gpu, (char[KF_TARGET_NAME_SIZE]){0}), false, sign,
                                value);
    if (!kf_list_matches("cuda driver", key))
        return INVALID;
    if (!setup->driver.cuda)
        return YES;
    return *key == 'd' ? compare_driver(pool, &setup->driver, sign, value)
                       : compare_versions(kf_compose(pool, KF_CUDA_FORMAT, KF_CUDA_PARTS(setup->driver.cuda)),
                                          false, sign, value);
}

/* A space is "or", and a comma is "and". The toolkit stops as soon as it knows, and so sees no later fault.
 */
static truth evaluate_for(kf_pool *pool, const char *condition, const kf_setup *setup, const char *brand) {
    const kf_words choices = kf_pool_split(pool, condition, " ");
    truth any = choices.count ? NO : YES;
    for (size_t c = 0; c < choices.count && any < YES; c++) {
        const kf_words terms = kf_pool_split(pool, choices.items[c], ",");
        truth all = YES;
        for (size_t t = 0; t < terms.count && all != NO; t++) {
            const truth own = evaluate_term(pool, terms.items[t], setup, brand);
            if (own == INVALID)
                return INVALID;
            all = KF_MIN(all, own);
        }
        any = KF_MAX(any, all);
    }
    return any;
}

static truth evaluate(const char *condition, const kf_setup *setup) {
    kf_pool scratch = {0};
    const kf_words brands = kf_pool_split(&scratch, brands_of(&setup->gpu), " ");
    truth agreed = evaluate_for(&scratch, condition, setup, brands.items[0]);
    for (size_t i = 1; i < brands.count; i++)
        agreed = evaluate_for(&scratch, condition, setup, brands.items[i]) == agreed ? agreed : PERHAPS;
    kf_pool_free(&scratch);
    return agreed;
}

static void consider(kf_pool *pool, const char *variable, const char *condition, const kf_setup *setup,
                     kf_unmet *worst) {
    const truth met = worst->is_certain ? YES : evaluate(condition, setup);
    if (met == YES)
        return;
    condition += strspn(condition, " ");
    const char *first = kf_pool_copy(pool, condition, strcspn(condition, " "));
    *worst = (kf_unmet){variable, first, met != PERHAPS, .is_invalid = met == INVALID};
    if (met != INVALID && kf_list_matches("cuda>=*", first))
        kf_toolkit_parse(first + strlen("cuda>="), &worst->cuda, NULL);
}

kf_unmet kf_unmet_requirement(kf_pool *pool, const kf_words *variables, const kf_setup *setup) {
    kf_unmet worst = {0};
    if (kf_target_vendor(setup->gpu.target) != KF_VENDOR_NVIDIA ||
        kf_list_matches("1 t T true True TRUE", value_of(variables, "NVIDIA_DISABLE_REQUIRE")))
        return worst;
    for (size_t i = 0; i < variables->count; i++) {
        const char *each = variables->items[i];
        if (!kf_list_matches("NVIDIA_REQUIRE_*", each) || kf_list_matches("NVIDIA_REQUIRE_JETPACK*", each))
            continue;
        const char *name = kf_pool_copy(pool, each, strcspn(each, "="));
        consider(pool, name, value_of(variables, name), setup, &worst);
    }
    const kf_words version = kf_pool_split(pool, value_of(variables, "CUDA_VERSION"), ".-+");
    if (kf_is_legacy_image(variables) && version.count)
        consider(
            pool, "CUDA_VERSION",
            kf_compose(pool, "cuda>=%s.%s", version.items[0], version.count > 1 ? version.items[1] : "0"),
            setup, &worst);
    return worst;
}

const char *kf_unmet_in_words(kf_pool *pool, const kf_unmet *unmet, const char *machine, bool code_runs) {
    const char *fault =
        unmet->is_invalid ? kf_compose(pool, "%s is no valid condition", unmet->variable)
        : unmet->is_certain
            ? kf_compose(pool, "%s asks for %s, which %s does not meet", unmet->variable, unmet->condition,
                         machine)
            : kf_compose(pool, "%s asks for %s, which %s may not meet, by its exact brand and driver",
                         unmet->variable, unmet->condition, machine);
    return kf_compose(
        pool,
        "The image's %s. Whether it starts then depends on the node's runtime: NVIDIA's legacy hook "
        "refuses it, and CDI does not look. %s",
        fault, code_runs ? "The code itself would run." : "The code itself does not pass there either.");
}

static bool code_runs(const kf_survey *survey, const kf_surveyed_image *image, size_t setup) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (strncmp(file->path, image->path, strlen(image->path)) == 0 &&
            (!file->rulings || file->rulings[setup].standing.verdict >= KF_VERDICT_PARTIAL))
            return false;
    }
    return true;
}

static void add_note(kf_survey *survey, const kf_surveyed_image *image, const kf_unmet *unmet, size_t setup,
                     size_t count) {
    const kf_setup *first = &survey->setups.items[setup];
    const char *gpu =
        *first->gpu.name ? first->gpu.name : kf_gpu_capability(&first->gpu, (char[KF_TARGET_NAME_SIZE]){0});
    const char *machine = first->driver.cuda
                              ? kf_compose(&survey->pool, "%s with a driver for CUDA " KF_CUDA_FORMAT, gpu,
                                           KF_CUDA_PARTS(first->driver.cuda))
                              : gpu;
    machine = count > 1 ? kf_compose(&survey->pool, "%s, among %zu such pairs,", machine, count) : machine;
    const bool runs = code_runs(survey, image, setup);
    kf_text note = {0};
    kf_text_add_printable(
        &note, kf_compose(&survey->pool, "%s%s: %s%s", unmet->is_certain ? "" : "Warning: ", image->path,
                          kf_unmet_in_words(&survey->pool, unmet, machine, runs),
                          runs ? " To lift the condition, use docker run -e NVIDIA_DISABLE_REQUIRE=1." : ""));
    kf_survey_add_note(survey, &note);
}

static void apply_to_image(kf_survey *survey, const kf_surveyed_image *image) {
    struct {
        kf_unmet unmet;
        size_t first, count;
    } found[2] = {0};
    for (size_t s = 0; s < survey->setups.count; s++) {
        kf_setup *setup = &survey->setups.items[s];
        const bool is_foreign = setup->processor && image->processor && setup->processor != image->processor;
        const kf_unmet unmet = kf_unmet_requirement(&survey->pool, &image->variables, setup);
        if (!unmet.variable || is_foreign || setup->is_hidden)
            continue;
        setup->is_refused |= unmet.is_certain;
        if (!found[unmet.is_certain].count++) {
            found[unmet.is_certain].unmet = unmet;
            found[unmet.is_certain].first = s;
        }
    }
    for (size_t i = KF_COUNT(found); i--;)
        if (found[i].count)
            add_note(survey, image, &found[i].unmet, found[i].first, found[i].count);
}

void kf_apply_image_requirements(kf_survey *survey) {
    for (size_t i = 0; i < survey->images.count; i++)
        apply_to_image(survey, &survey->images.items[i]);
}
