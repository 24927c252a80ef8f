#include "pasted/machine.h"

#include "machine/machine.h"
#include "target/gpu_facts.h"
#include "target/versions.h"

#include <string.h>

void kf_shown_add(kf_pool *pool, kf_shown *shown, const kf_clue *clue) {
    shown->is_certain |= clue->is_certain;
    shown->promises_gpus |= clue->promises_gpus;
    shown->asks_driver |= clue->asks_driver;
    shown->processor = clue->processor ? clue->processor : shown->processor;
    if (clue->driver[0] && (!shown->driver[0] || (clue->is_certain && !shown->has_certain_driver))) {
        memcpy(shown->driver, clue->driver, sizeof clue->driver);
        shown->has_certain_driver = clue->is_certain;
    }
    if (clue->cuda[0] && !shown->cuda[0])
        memcpy(shown->cuda, clue->cuda, sizeof clue->cuda);
    shown->gpu_count = clue->starts_report ? 0 : shown->gpu_count;
    if (!clue->gpu[0])
        return;
    shown->gpu_count = clue->is_first_gpu ? 1 : shown->gpu_count + !clue->lacks_features;
    if (shown->gpus.count <= KF_MAX_DEVICES)
        kf_pool_add_once(pool, &shown->gpus, kf_pool_string(pool, clue->gpu));
}

bool kf_shown_has_whole_name(const kf_shown *shown, const char *name) {
    const char *cut = strstr(name, "...");
    const size_t size = cut ? (size_t)(cut - name) : strlen(name);
    for (size_t i = 0; i < shown->gpus.count; i++) {
        const char *other = shown->gpus.items[i];
        if (strncmp(other, name, size) == 0 && (cut ? !strstr(other, "...") : other[size] == ':'))
            return true;
    }
    return false;
}

/* A table may follow a label that is no known prefix, and a field may be an item of a list. */
static bool find_clue(const char *line, kf_clue *clue) {
    const char *box = memchr(line, '|', strcspn(line, "\n"));
    const char *bullet = line + strspn(line, " \t");
    return kf_read_clue(line, clue) || (box && kf_read_clue(box, clue)) ||
           ((*bullet == '-' || *bullet == '*') && kf_read_clue(bullet + 1, clue));
}

static void add_gpu(kf_pool *pool, kf_pasted *pasted, const char *name) {
    kf_setup setup = {0};
    if (kf_gpu_parse(name, &setup.gpu, pasted->unread.status ? NULL : &pasted->unread) != KF_OK)
        return;
    if (setup.gpu.target.kind != KF_CODE_AMD)
        setup.driver = pasted->driver;
    setup.processor = pasted->processor ? pasted->processor : kf_gpu_host_processor(&setup.gpu);
    kf_setups_add(pool, &pasted->setups, setup);
}

kf_pasted kf_pasted_read(kf_pool *pool, const char *lines) {
    kf_shown shown = {0};
    kf_clue clue;
    for (const char *line = lines; *(line += strspn(line, "\n")); line += strcspn(line, "\n"))
        if (find_clue(line, &clue))
            kf_shown_add(pool, &shown, &clue);
    kf_pasted pasted = {.processor = shown.processor};
    int cuda;
    kf_driver_parse(shown.driver, &pasted.driver, NULL);
    if (kf_toolkit_parse(shown.cuda, &cuda, NULL) == KF_OK)
        pasted.driver.cuda = cuda;
    for (size_t i = 0; i < shown.gpus.count; i++)
        if (!kf_shown_has_whole_name(&shown, shown.gpus.items[i]))
            add_gpu(pool, &pasted, shown.gpus.items[i]);
    return pasted;
}
