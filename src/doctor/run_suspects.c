#include "doctor/run_suspects.h"

#include "loader/gpu_libraries.h"
#include "loader/loader.h"
#include "packages/frameworks.h"

#include <string.h>

typedef struct sifter {
    kf_pool *pool;
    const kf_log *log;
    kf_dynamic_loader loader;
    kf_map loaded; /* by a library's name, and by its stem: the lanes that have it */
    uint64_t lanes_with_packages;
    kf_suspects found;
} sifter;

const char *kf_site_of(kf_pool *pool, const char *path) {
    const char *site = strstr(path, "/site-packages/");
    site = site ? site : strstr(path, "/dist-packages/");
    return site ? kf_pool_copy(pool, path, (size_t)(site - path) + strlen("/site-packages")) : NULL;
}

double kf_seconds_of(const kf_event *event) {
    return (double)event->tally.nanoseconds / 1e9 / KF_MAX(__builtin_popcountll(event->tally.lanes), 1);
}

static const char *stem_of(kf_pool *pool, const char *name) {
    return kf_compose(pool, "%.*s/", (int)strcspn(kf_file_name(name), "."), kf_file_name(name));
}

static uint64_t *lanes_with(sifter *in, const char *key) {
    void **lanes = kf_map_at(in->pool, &in->loaded, key);
    return *lanes = *lanes ? *lanes : kf_pool_allocate(in->pool, sizeof(uint64_t));
}

static bool is_for_gpus(const char *name) {
    return kf_vendor_of_library(kf_file_name(name)) || kf_framework_with_library(kf_file_name(name));
}

/* A search that came to a sound file needs no opening, since the process may have that file already. */
static void index_libraries(sifter *in) {
    KF_EACH_EVENT (event, in->log) {
        const bool is_opened = event->facts.kind == KF_EVENT_OPENED;
        if (is_opened && kf_site_of(in->pool, event->file))
            in->lanes_with_packages |= event->tally.lanes;
        if (!is_opened && event->facts.kind != KF_EVENT_FOUND)
            continue;
        if (!is_opened && kf_has_failed(in->found.watched) && is_for_gpus(event->file) &&
            kf_loader_read(&in->loader, event->file)->flaw)
            continue;
        *lanes_with(in, kf_file_name(event->file)) |= event->tally.lanes;
        *lanes_with(in, stem_of(in->pool, event->file)) |= event->tally.lanes;
    }
}

static bool is_needed(sifter *in, const kf_event *search) {
    const kf_host_file *seeker = kf_loader_read(&in->loader, search->caller);
    for (size_t i = 0; i < seeker->needed.count; i++)
        if (strcmp(seeker->needed.items[i], search->name) == 0)
            return is_for_gpus(search->name) || seeker->has_device_code || seeker->vendor;
    return false;
}

static bool is_driver(const char *name) {
    return kf_list_matches("libcuda.so*", kf_file_name(name));
}

static void sift_search(sifter *in, const kf_event *search) {
    const char *name = kf_file_name(search->name);
    if (!(search->tally.lanes & ~*lanes_with(in, name)))
        return;
    const bool has_no_version = search->tally.lanes & ~*lanes_with(in, stem_of(in->pool, name));
    if (is_driver(name) && has_no_version)
        in->found.start = search;
    else if (is_needed(in, search))
        KF_APPEND(in->pool, in->found.needed, search);
    else if (has_no_version && kf_vendor_of_library(name) && !kf_is_driver_library(name))
        KF_APPEND(in->pool, in->found.sought, search);
}

static void sift(sifter *in, const kf_event *event) {
    kf_suspects *found = &in->found;
    const uint32_t kind = event->facts.kind;
    const bool is_start = kind == KF_EVENT_START || kind == KF_EVENT_CONTEXT;
    if ((is_start || kind == KF_EVENT_VERSION ||
         (kind == KF_EVENT_SOUGHT && kf_vendor_of_library(kf_file_name(event->name)) &&
          !kf_is_driver_library(kf_file_name(event->caller)))) &&
        (!found->last_try || event->tally.turn > found->last_try->tally.turn))
        found->last_try = event;
    if (kind == KF_EVENT_SOUGHT)
        sift_search(in, event);
    else if (kind == KF_EVENT_FOUND && (event->tally.lanes & in->lanes_with_packages) &&
             kf_cuda_library_named(kf_file_name(event->file)) && !kf_site_of(in->pool, event->file))
        KF_APPEND(in->pool, found->outside, event);
    else if (is_start && event->facts.code)
        found->start = event;
    else if (kind == KF_EVENT_NOT_LOADED || kind == KF_EVENT_NOT_STARTED)
        KF_APPEND(in->pool, found->not_loaded, event);
    else if (kind == KF_EVENT_FAULT || kind == KF_EVENT_GRAPH_FAULT)
        KF_APPEND(in->pool, found->faults, event);
    else if (kind == KF_EVENT_SLOW)
        KF_APPEND(in->pool, found->slow, event);
}

static const char *blind_spot_of(sifter *in) {
    const kf_log *log = in->log;
    const kf_event *unwatched = kf_log_latest(log, KF_EVENT_UNWATCHED);
    const bool saw_work = kf_log_shows_work(log);
    if (unwatched)
        return kf_compose(in->pool, "%s was not watched, since this glibc cannot start it under a watch.",
                          unwatched->file);
    if (!log->saw_first_process)
        return log->events.count
                   ? "Only the program's children were watched, since it is static or setuid."
                   : "The program was not watched, since it is static or setuid, or does not use "
                     "glibc. kernfit doctor examines its files.";
    if (log->is_partial)
        return "The log is incomplete, so a fault may have gone unseen.";
    if (*lanes_with(in, "libamdhip64/") && !saw_work)
        return "The program uses HIP, of which only the libraries were watched.";
    KF_EACH_EVENT (event, log) {
        const char *name = kf_file_name(event->file);
        if (event->facts.kind == KF_EVENT_PROGRAM && !saw_work &&
            kf_list_matches("srun ssh docker podman apptainer singularity enroot sbatch sudo bwrap", name))
            return kf_compose(in->pool,
                              "What %s started may not have been watched. Put kernfit run after it.", name);
        if (event->facts.kind == KF_EVENT_OPENED && !saw_work &&
            kf_list_matches("libnvidia-opencl.so* libnvidia-glcore.so* libnvidia-eglcore.so* libamdocl*",
                            name))
            return "The program reached the GPU through OpenCL or graphics, which is not watched.";
        if (event->facts.kind == KF_EVENT_OPENED && is_driver(name) && !kf_log_latest(log, KF_EVENT_DRIVER) &&
            !in->found.needed.count && !kf_has_failed(in->found.watched))
            return "The program's calls to the driver could not be watched.";
    }
    return NULL;
}

kf_suspects kf_suspects_in(kf_pool *pool, const kf_watched *watched) {
    sifter in = {pool, &watched->log, {pool, .system = kf_own_system()}, .found = {.watched = watched}};
    index_libraries(&in);
    KF_EACH_EVENT (event, in.log)
        sift(&in, event);
    in.found.blind_spot = blind_spot_of(&in);
    const bool has_worked = kf_log_shows_work(in.log);
    in.found.is_idle = !has_worked && !in.found.blind_spot && !watched->was_stopped;
    /* Programs hide the GPU from their helpers on purpose, and HIP's programs may look for CUDA first. */
    if ((has_worked && !kf_has_failed(watched)) || (in.found.start && in.found.start->launches_followed) ||
        *lanes_with(&in, "libamdhip64/"))
        in.found.start = NULL;
    return in.found;
}

static bool loaded_packages(const kf_log *log) {
    KF_EACH_EVENT (event, log)
        if (event->facts.kind == KF_EVENT_OPENED && strstr(event->file, "-packages/"))
            return true;
    return false;
}

bool kf_needs_examination(const kf_suspects *suspects) {
    const kf_log *log = &suspects->watched->log;
    double seconds = 0;
    for (size_t i = 0; i < suspects->slow.count; i++)
        seconds += kf_seconds_of(suspects->slow.items[i]);
    if (suspects->start || suspects->needed.count || suspects->outside.count || suspects->not_loaded.count ||
        suspects->faults.count || seconds >= KF_FELT_SECONDS)
        return true;
    const bool reached_driver = kf_log_latest(log, KF_EVENT_DRIVER);
    if (kf_has_failed(suspects->watched))
        return suspects->last_try || loaded_packages(log);
    /* A build for the CPU seeks no GPU library at all. */
    if (suspects->is_idle && !suspects->last_try)
        return loaded_packages(log);
    if (suspects->is_idle)
        return kf_log_latest(log, KF_EVENT_START) || kf_log_latest(log, KF_EVENT_VERSION);
    return suspects->sought.count && reached_driver;
}
