#include "fleet/formats.h"

#include "base/words.h"
#include "fleet/titles.h"
#include "target/gpu_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { WORD_SIZE = KF_LONGEST_GPU_NAME + 2, MOST_FEATURES = 256 };

typedef struct resource {
    bool is_gpu, has_count;
    char type[WORD_SIZE];
    unsigned long count;
} resource;

static bool is_count(const char *field, size_t size) {
    const size_t digits = strspn(field, DIGITS);
    return digits && (digits == size || (digits + 1 == size && strchr("kKmMgGtT", field[digits])));
}

/* Reads NAME[:TYPE][:no_consume][:COUNT][(SOCKETS)], and gives what follows its comma. */
static const char *read_resource(const char *text, resource *found) {
    *found = (resource){.count = 1};
    text = kf_skip_spaces(text);
    if (!kf_skip_word(&text, "gres:"))
        kf_skip_word(&text, "gres/");
    found->is_gpu = kf_skip_word(&text, "gpu") && strchr(":,(", *text);
    for (text += strcspn(text, ":,("); *text == ':';) {
        const size_t size = strcspn(++text, ":,(");
        if (text[size] != ':' && is_count(text, size)) {
            found->has_count = true;
            found->count = strtoul(text, NULL, 10);
        } else if (!found->type[0] && strncmp(text, "no_consume", size) != 0) {
            snprintf(found->type, sizeof found->type, "%.*s", (int)KF_MIN(size, sizeof found->type), text);
        }
        text += size;
    }
    if (*text == '(') {
        text += strcspn(text, ")");
        found->has_count &= *text == ')';
    }
    text += strcspn(text, ",");
    return text + (*text == ',');
}

bool kf_is_gres(const char *text) {
    const size_t name = strspn(text, "abcdefghijklmnopqrstuvwxyz_/");
    return strcmp(text, "(null)") == 0 ||
           (name && text[name] == ':' && text[name + 1] && !strchr("/ ", text[name + 1]));
}

bool kf_gres_is_cut_short(const char *gres) {
    resource last = {.has_count = true};
    for (const char *at = gres; *at && strcmp(at, "(null)") != 0;)
        at = read_resource(at, &last);
    const bool has_bare_name = strcmp(gres, "gpu") == 0;
    return *gres && !has_bare_name && (!last.has_count || gres[strlen(gres) - 1] == ',');
}

/* What a node's features say of it. */
typedef struct featured {
    char model[WORD_SIZE]; /* empty unless they name exactly one */
    kf_host_processor processor;
} featured;

/* A model needs letters and digits, as in v100. It may follow a key, as in GPU_SKU:A100_SXM4. */
static featured read_features(const char *features) {
    featured found = {0};
    int arch = 0;
    bool disagree = false;
    for (size_t i = 0; i < MOST_FEATURES && *(features += strspn(features, ",: ")); i++) {
        char feature[WORD_SIZE];
        kf_gpu gpu;
        const size_t size = strcspn(features, ",: ");
        snprintf(feature, sizeof feature, "%.*s", (int)KF_MIN(size, sizeof feature), features);
        features += size;
        found.processor = found.processor ? found.processor : kf_host_processor_parse(feature);
        if (kf_is_digit(*feature) || !strpbrk(feature, DIGITS) || !kf_find_model(feature, &gpu))
            continue;
        disagree |= arch && arch != gpu.target.arch;
        arch = gpu.target.arch;
        memcpy(found.model, feature, WORD_SIZE);
    }
    if (disagree)
        found.model[0] = '\0';
    return found;
}

/* "1g.10gb", a part of a GPU whose model it does not name. */
static bool is_mig_profile(const char *type) {
    int slices;
    return kf_skip_number(&type, &slices) && (kf_skip_word(&type, "g.") || kf_skip_word(&type, "c."));
}

/* A type such as "80" is its memory, and no capability. */
static bool names_nothing(const char *type) {
    return is_mig_profile(type) || (!type[strspn(type, DIGITS)] && strlen(type) < 4);
}

static kf_status gather_type(kf_gatherer *gatherer, const kf_origin *origin, const char *type,
                             const char *model, kf_sighting seen) {
    kf_gpu gpu;
    if (*model && (names_nothing(type) || !kf_find_model(type, &gpu)))
        type = model;
    else if (names_nothing(type))
        return kf_gather_unjudged(gatherer, origin, KF_STATE_INCOMPLETE, KF_CAUSE_UNTYPED);
    seen.name = type;
    seen.name_may_be_unknown = true;
    return kf_gather_gpu(gatherer, origin, &seen);
}

kf_status kf_gather_gres(kf_gatherer *gatherer, const kf_origin *origin, const char *gres,
                         const char *features, kf_sighting seen) {
    const featured told = read_features(features);
    kf_origin node = *origin;
    node.processor = node.processor ? node.processor : told.processor;
    size_t total = 0;
    bool has_whole_gpu = false;
    bool has_model = told.model[0] != '\0';
    resource found;
    for (const char *at = gres; *at;) {
        at = read_resource(at, &found);
        if (!found.is_gpu || !found.count)
            continue;
        KF_TRY(kf_require_few_gpus(found.count, gatherer->error));
        KF_TRY(kf_require_few_gpus(total += found.count, gatherer->error));
        has_whole_gpu |= !is_mig_profile(found.type);
        has_model |= !names_nothing(found.type);
    }
    /* Some clusters tell their GPUs by features alone. */
    if (!total && kf_cell_seems_a_gpu(told.model))
        return gather_type(gatherer, &node, "", told.model, seen);
    if (!total)
        return kf_gather_unjudged(gatherer, &node, KF_STATE_NO_GPU, "Slurm lists no GPU among its GRES.");
    if (!has_model) {
        kf_gather_untyped(gatherer, &node);
        return KF_OK;
    }
    for (const char *at = gres; *at;) {
        at = read_resource(at, &found);
        if (found.is_gpu && found.count && !(has_whole_gpu && is_mig_profile(found.type)))
            KF_TRY(gather_type(gatherer, &node, found.type, told.model, seen));
    }
    return KF_OK;
}
