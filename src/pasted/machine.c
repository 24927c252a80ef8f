#include "pasted/machine.h"

#include "machine/machine.h"
#include "target/gpu_facts.h"
#include "target/versions.h"

#include <string.h>

typedef struct reader {
    kf_pool *pool;
    kf_pasted *pasted;
    kf_clue versions; /* the first that a tool gave, or else the first that a person typed */
    size_t gpu_lines;
    bool unread_is_cut;
} reader;

/* A log may put a time or a level before each line. */
static bool find_clue(const char *line, kf_clue *clue) {
    const size_t size = strcspn(line, "\r\n");
    const char *box = memchr(line, '|', size);
    const char *label = memchr(line, ']', size);
    const char *bullet = line + strspn(line, " \t");
    return kf_read_clue(line, clue) || (box && kf_read_clue(box, clue)) ||
           (label && kf_read_clue(label + 1, clue)) ||
           ((*bullet == '-' || *bullet == '*') && kf_read_clue(bullet + 1, clue));
}

static void take_gpu(reader *state, const char *name) {
    kf_pasted *pasted = state->pasted;
    const bool is_cut = strstr(name, "...") != NULL;
    const bool explains = pasted->unread.status == KF_OK || (state->unread_is_cut && !is_cut);
    kf_setup setup = {0};
    if (kf_gpu_parse(name, &setup.gpu, explains ? &pasted->unread : NULL) == KF_OK)
        kf_setups_add(state->pool, &pasted->setups, setup);
    else if (explains)
        state->unread_is_cut = is_cut;
}

static void take_clue(reader *state, const kf_clue *clue) {
    kf_clue *versions = &state->versions;
    if (clue->driver[0] && (!versions->driver[0] || (clue->is_certain && !versions->is_certain)))
        *versions = *clue;
    if (clue->cuda[0] && !versions->cuda[0])
        memcpy(versions->cuda, clue->cuda, sizeof clue->cuda);
    if (!state->pasted->processor)
        state->pasted->processor = clue->processor;
    /* A report may show the same GPUs several times, but not without end. */
    if (clue->gpu[0] && ++state->gpu_lines <= 4 * KF_MAX_DEVICES)
        take_gpu(state, clue->gpu);
}

static bool has_features(const kf_gpu *gpu) {
    return gpu->target.xnack || gpu->target.sramecc;
}

/* Whether another setup is the same GPU under its whole name, or with its xnack and sramecc. */
static bool is_repeated_cut_short(const kf_setups *setups, const kf_gpu *gpu) {
    for (size_t i = 0; i < setups->count; i++) {
        const kf_gpu *other = &setups->items[i].gpu;
        if (other->target.arch == gpu->target.arch &&
            ((strstr(gpu->name, "...") && !strstr(other->name, "...")) ||
             (has_features(other) && !has_features(gpu))))
            return true;
    }
    return false;
}

static void finish(const reader *state) {
    kf_pasted *pasted = state->pasted;
    int cuda;
    kf_driver_parse(state->versions.driver, &pasted->driver, NULL);
    if (kf_toolkit_parse(state->versions.cuda, &cuda, NULL) == KF_OK)
        pasted->driver.cuda = cuda;
    size_t kept = 0;
    for (size_t i = 0; i < pasted->setups.count; i++) {
        kf_setup setup = pasted->setups.items[i];
        if (is_repeated_cut_short(&pasted->setups, &setup.gpu))
            continue;
        if (setup.gpu.target.kind != KF_CODE_AMD)
            setup.driver = pasted->driver;
        setup.processor = pasted->processor ? pasted->processor : kf_gpu_host_processor(&setup.gpu);
        pasted->setups.items[kept++] = setup;
    }
    pasted->setups.count = kept;
    if (kept && state->unread_is_cut)
        pasted->unread = (kf_error){0};
}

kf_pasted kf_pasted_read(kf_pool *pool, const char *text) {
    kf_pasted pasted = {0};
    reader state = {.pool = pool, .pasted = &pasted};
    for (const char *line = text; *(line += strspn(line, "\r\n")); line += strcspn(line, "\r\n")) {
        kf_clue clue;
        if (find_clue(line, &clue))
            take_clue(&state, &clue);
        else if (!pasted.state)
            pasted.state = kf_state_of_complaint(line + strspn(line, " \t>`"));
    }
    finish(&state);
    return pasted;
}
