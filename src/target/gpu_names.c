#include "target/gpu_names.h"

#include "base/array.h"
#include "base/text.h"
#include "base/words.h"
#include "target/gpu_spelling.h"
#include "target/target.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

enum { MOST_CANDIDATES = 8, MOST_SUGGESTIONS = 4 };

/* One spelling of one model. */
typedef struct entry {
    const kf_series *series;
    const char *usual, *spelled; /* in series->models; each ends at "=", "," or the end */
} entry;

/* The best GPUs so far, lowest cost first. */
typedef struct ranking {
    kf_gpu gpus[MOST_CANDIDATES];
    int costs[MOST_CANDIDATES];
    size_t count;
    const kf_brand *brand; /* of the first, when names are matched */
} ranking;

static entry first_entry(const kf_series *series) {
    return (entry){series, series->models, series->models};
}

static bool next_entry(entry *at) {
    const char *end = at->spelled + strcspn(at->spelled, "=,");
    if (!*end)
        return false;
    at->spelled = kf_skip_spaces(end + 1);
    if (*end == ',')
        at->usual = at->spelled;
    return true;
}

static kf_gpu gpu_named(const kf_series *series, const char *model) {
    kf_gpu gpu = {.target = {.kind = (uint8_t)series->brand->kind, .arch = series->arch}};
    snprintf(gpu.name, sizeof gpu.name, "%s%.*s%s", series->brand->before, (int)strcspn(model, "=,"), model,
             series->brand->after);
    return gpu;
}

static kf_spelling spelling_of_generation(const kf_gpu *gpu) {
    const char *generation = kf_gpu_generation(gpu);
    return kf_spelling_of(generation ? generation : "");
}

/* Whether every label that was typed is true of the model. */
static bool labels_fit(const kf_spelling *typed, const kf_spelling *known, const entry *at,
                       const kf_gpu *gpu) {
    const uint64_t extra = typed->labels & ~known->labels;
    return !extra ||
           !(extra & ~kf_spelling_of(at->series->brand->also).labels & ~spelling_of_generation(gpu).labels);
}

static int labels_left_out(const kf_spelling *typed, const kf_spelling *known) {
    return __builtin_popcountll(known->labels & ~typed->labels);
}

static void rank(ranking *best, const kf_gpu *gpu, int cost) {
    size_t place = 0;
    while (place < best->count && best->costs[place] <= cost)
        place++;
    for (size_t i = 0; i < best->count; i++)
        if (best->gpus[i].target.arch == gpu->target.arch && strcmp(best->gpus[i].name, gpu->name) == 0)
            return;
    if (place == MOST_CANDIDATES)
        return;
    best->count = KF_MIN(best->count + 1, (size_t)MOST_CANDIDATES);
    for (size_t i = best->count - 1; i > place; i--) {
        best->gpus[i] = best->gpus[i - 1];
        best->costs[i] = best->costs[i - 1];
    }
    best->gpus[place] = *gpu;
    best->costs[place] = cost;
}

/* A quick test that spares most entries the work of being spelled out. */
static bool has_number(const entry *at, const char *number) {
    const char *digits = at->spelled + strcspn(at->spelled, "0123456789=,");
    const size_t size = strlen(number);
    return strncmp(digits, number, size) == 0 && !kf_is_digit(digits[size]);
}

static void match_series(const kf_series *series, const kf_spelling *typed, ranking *matches) {
    entry at = first_entry(series);
    do {
        if (!has_number(&at, typed->number))
            continue;
        const kf_gpu spelled = gpu_named(series, at.spelled);
        const kf_spelling known = kf_spelling_of(spelled.name);
        if (strcmp(known.core, typed->core) != 0 || !labels_fit(typed, &known, &at, &spelled))
            continue;
        const kf_gpu gpu = gpu_named(series, at.usual);
        const int cost = labels_left_out(typed, &known) != 0;
        if (!matches->count || cost < matches->costs[0])
            matches->brand = series->brand;
        rank(matches, &gpu, cost);
    } while (next_entry(&at));
}

/* A model whose name was typed in full wins over those from which a label was left out. */
static void match_models(const kf_spelling *typed, ranking *matches) {
    size_t count;
    const kf_series *series = kf_all_series(&count);
    for (size_t i = 0; i < count; i++)
        if (strstr(series[i].models, typed->number))
            match_series(&series[i], typed, matches);
    while (matches->count && matches->costs[matches->count - 1] > matches->costs[0])
        matches->count--;
}

/* A "GTX 960 laptop" has the GTX 960M, which is another chip. Later laptops have the desktop's name. */
static void match_laptops(const kf_spelling *typed, ranking *matches) {
    kf_spelling with_m = *typed;
    const size_t size = strlen(with_m.core);
    if (size + 1 < sizeof with_m.core)
        with_m.core[size] = 'm';
    match_models(&with_m, matches);
    if (matches->count)
        return;
    match_models(typed, matches);
    for (kf_gpu *gpu = matches->gpus; gpu < matches->gpus + matches->count; gpu++) {
        const size_t end = strlen(gpu->name);
        snprintf(gpu->name + end, sizeof gpu->name - end, " Laptop GPU");
    }
}

/* One example of each capability. Jetsons are left out: no one who says "Volta" means Xavier. */
static void match_generation(const kf_spelling *typed, ranking *matches) {
    const uint64_t vendors = kf_spelling_of("NVIDIA AMD").labels;
    size_t count;
    const kf_series *series = kf_all_series(&count);
    for (size_t i = 0; i < count; i++) {
        const kf_architecture *architecture = kf_architecture_of(series[i].arch);
        if ((architecture && architecture->jetson) || (i && series[i].arch == series[i - 1].arch))
            continue;
        const kf_gpu gpu = gpu_named(&series[i], series[i].models);
        const kf_spelling known = spelling_of_generation(&gpu);
        if (strcmp(known.core, typed->core) == 0 && known.labels == (typed->labels & ~vendors))
            rank(matches, &gpu, 0);
    }
    if (matches->count == 1)
        matches->gpus[0].name[0] = '\0';
}

static int nearness_cost(const kf_spelling *typed, const kf_spelling *known, int distance, bool fits) {
    enum { EDIT = 8, WRONG_LABEL = 10, OTHER_SERIES = 2 };
    const bool other_series = !kf_is_digit(typed->core[0]) && typed->core[0] != known->core[0];
    return EDIT * distance + WRONG_LABEL * !fits + OTHER_SERIES * other_series +
           labels_left_out(typed, known);
}

static void find_nearest(const kf_spelling *typed, ranking *nearest) {
    const int farthest = (int)(strlen(typed->core) + 1) / 2;
    size_t count;
    const kf_series *series = kf_all_series(&count);
    for (size_t i = count; i-- > 0;) { /* newest first, which wins a tie */
        entry at = first_entry(&series[i]);
        do {
            const kf_spelling known = kf_spelling_of(gpu_named(&series[i], at.spelled).name);
            const int distance = kf_spelling_distance(typed, &known);
            if (distance > farthest)
                continue;
            const kf_gpu gpu = gpu_named(&series[i], at.usual);
            rank(nearest, &gpu, nearness_cost(typed, &known, distance, labels_fit(typed, &known, &at, &gpu)));
        } while (next_entry(&at));
    }
    nearest->count = KF_MIN(nearest->count, (size_t)MOST_SUGGESTIONS);
}

static kf_status refuse(const char *text, const char *problem, const ranking *list, kf_error *error) {
    kf_text message = {0};
    kf_text_add(&message, "'");
    kf_text_add_printable(&message, text);
    kf_text_add(&message, "' %s", problem);
    for (size_t i = 0; i < list->count; i++) {
        char capability[KF_TARGET_NAME_SIZE];
        const kf_gpu *gpu = &list->gpus[i];
        kf_text_add(&message, "%s%s (%s)", kf_list_separator(i, list->count), gpu->name,
                    kf_gpu_capability(gpu, capability));
    }
    kf_text_add(&message, ". Give a model's full name, or a capability such as 8.6");
    const kf_status status = message.failed
                                 ? KF_FAIL_MEMORY(error)
                                 : KF_FAIL(error, KF_ERROR_ARGUMENT, "%s", kf_text_string(&message));
    kf_text_free(&message);
    return status;
}

static void match_name(const kf_spelling *typed, ranking *matches) {
    if (typed->laptop)
        match_laptops(typed, matches);
    else
        match_models(typed, matches);
}

static bool is_unanimous(const ranking *found) {
    for (size_t i = 1; i < found->count; i++)
        if (kf_target_compare(found->gpus[i].target, found->gpus[0].target) != 0)
            return false;
    return found->count != 0;
}

const kf_brand *kf_find_model(const char *name, kf_gpu *gpu) {
    const kf_spelling typed = kf_spelling_of(name);
    ranking found = {0};
    match_name(&typed, &found);
    if (!is_unanimous(&found))
        return NULL;
    *gpu = found.gpus[0];
    return found.brand;
}

kf_status kf_parse_gpu_name(const char *name, kf_gpu *gpu, kf_error *error) {
    const kf_spelling typed = kf_spelling_of(name);
    ranking found = {0};
    match_name(&typed, &found);
    if (!found.count && strlen(typed.number) < 2) /* the 3 of RDNA 3 */
        match_generation(&typed, &found);
    if (is_unanimous(&found)) {
        *gpu = found.gpus[0];
        return KF_OK;
    }
    if (!error)
        return KF_ERROR_ARGUMENT;
    if (found.count)
        return refuse(name, "is ambiguous; the candidates are ", &found, error);
    find_nearest(&typed, &found);
    return refuse(name, found.count ? "is not a known GPU; the nearest: " : "is not a known GPU", &found,
                  error);
}

bool kf_target_of_name_start(const char *start, kf_target *target) {
    const kf_spelling typed = kf_spelling_of(start);
    ranking found = {0};
    size_t count;
    const kf_series *series = kf_all_series(&count);
    for (size_t i = 0; typed.core[0] && i < count; i++) {
        entry at = first_entry(&series[i]);
        do {
            const kf_gpu gpu = gpu_named(&series[i], at.spelled);
            const kf_spelling known = kf_spelling_of(gpu.name);
            if (strncmp(known.core, typed.core, strlen(typed.core)) == 0 &&
                labels_fit(&typed, &known, &at, &gpu))
                rank(&found, &(kf_gpu){.target = gpu.target}, 0);
        } while (next_entry(&at));
    }
    *target = found.gpus[0].target;
    return found.count == 1;
}
