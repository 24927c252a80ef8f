#include "survey/setups.h"

#include "base/words.h"
#include "target/amd.h"
#include "target/gpu_facts.h"
#include "target/gpu_spelling.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIRST_KEPLER = 30, FIRST_VEGA = 0x900, PAIR_SIZE = 8 };

void kf_setups_add(kf_pool *pool, kf_setups *setups, kf_setup setup) {
    for (size_t i = 0; i < setups->count; i++) {
        const kf_gpu *gpu = &setups->items[i].gpu;
        if (kf_target_compare(gpu->target, setup.gpu.target) == 0 && strcmp(gpu->name, setup.gpu.name) == 0)
            return;
    }
    KF_APPEND(pool, *setups, setup);
}

void kf_setups_add_all(kf_pool *pool, kf_setups *setups) {
    size_t count;
    const kf_architecture *architectures = kf_architectures(&count);
    for (size_t i = 0; i < count; i++) {
        const int capability = architectures[i].capability;
        if (capability >= FIRST_KEPLER && capability == kf_current_capability(capability))
            kf_setups_add(pool, setups, (kf_setup){.gpu.target = {.kind = KF_CODE_SASS, .arch = capability}});
    }
    for (int arch = kf_amd_next_processor(FIRST_VEGA - 1); arch; arch = kf_amd_next_processor(arch))
        kf_setups_add(pool, setups, (kf_setup){.gpu.target = {.kind = KF_CODE_AMD, .arch = arch}});
}

/* "8.6" for "(8, 6)", which torch.cuda.get_device_capability() prints. Anything else stays as it is. */
static const char *as_capability(const char *list, char pair[PAIR_SIZE]) {
    char major[3];
    char minor[2];
    int end = 0;
    if (sscanf(list, " (%2[0-9] , %1[0-9] ) %n", major, minor, &end) != 2 || !end || list[end])
        return list;
    snprintf(pair, PAIR_SIZE, "%s.%s", major, minor);
    return pair;
}

/* A name may hold spaces, and commas in brackets or in lspci's "Advanced Micro Devices, Inc.". A capability
 * ends at a space, as in PyTorch's "8.6 9.0+PTX". */
static size_t size_of_item(const char *item) {
    const char *dot = item + strspn(item, "0123456789");
    const char *rest = item;
    if (dot > item && *dot == '.' && !kf_skip_memory_size(&rest))
        return strcspn(item, ",;\r\n +");
    size_t size = 0;
    for (int depth = 0; item[size] && !strchr("\r\n", item[size]); size++) {
        depth += (strchr("([", item[size]) != NULL) - (strchr(")]", item[size]) != NULL);
        if (depth <= 0 && strchr(",;", item[size]) && strncmp(item + size, ", Inc", 5) != 0)
            break;
    }
    return size;
}

/* Whether it only says more about the GPU before it: its memory, or a MIG device in nvidia-smi -L. */
static bool is_detail(const char *item) {
    return kf_skip_word(&item, "mig ") ||
           (kf_skip_memory_size(&item) && (!*kf_skip_spaces(item) || kf_is_word(item, " vram")));
}

kf_status kf_setups_add_named(kf_pool *pool, kf_setups *setups, const char *list, bool *all,
                              kf_error *error) {
    bool any = false;
    char pair[PAIR_SIZE];
    list = as_capability(list, pair);
    while (*(list += strspn(list, ",; \t\r\n"))) {
        const size_t size = size_of_item(list);
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)KF_MIN(size, sizeof name - 1), list);
        list += size;
        kf_skip_word(&list, "+ptx");
        if (any && is_detail(name))
            continue;
        any = true;
        if (kf_is_word(name, "all")) {
            *all = true;
            kf_setups_add_all(pool, setups);
            continue;
        }
        kf_setup setup = {0};
        KF_TRY(kf_gpu_parse(name, &setup.gpu, error));
        setup.processor = kf_gpu_host_processor(&setup.gpu);
        kf_setups_add(pool, setups, setup);
    }
    return any ? KF_OK : KF_FAIL(error, KF_ERROR_ARGUMENT, "no GPU is named; write 8.6, sm_86, h100 or all");
}

void kf_setups_add_machine(kf_pool *pool, kf_setups *setups, const kf_machine *machine) {
    for (size_t i = 0; i < machine->device_count; i++) {
        kf_setup setup = {.gpu = kf_machine_device(machine, i)->gpu, .processor = kf_this_host_processor()};
        if (setup.gpu.target.kind != KF_CODE_AMD)
            setup.driver = machine->driver;
        kf_setups_add(pool, setups, setup);
    }
}

bool kf_setups_have_both_vendors(const kf_setups *setups) {
    for (size_t i = 1; i < setups->count; i++)
        if (setups->items[i].gpu.target.kind != setups->items[0].gpu.target.kind)
            return true;
    return false;
}

void kf_setups_keep_first_vendor(kf_setups *setups) {
    size_t kept = 0;
    for (size_t i = 0; i < setups->count; i++)
        if (setups->items[i].gpu.target.kind == setups->items[0].gpu.target.kind)
            setups->items[kept++] = setups->items[i];
    setups->count = kept;
}

kf_status kf_setups_override(kf_setups *setups, const char *driver, const char *jit, kf_error *error) {
    kf_driver named = {0};
    if (driver)
        KF_TRY(kf_driver_parse(driver, &named, error));
    const bool force = jit && strcasecmp(jit, "force") == 0;
    const bool off = jit && strcasecmp(jit, "off") == 0;
    if (jit && !force && !off && strcasecmp(jit, "default") != 0)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "the JIT mode is force, off or default, not '%s'", jit);
    for (size_t i = 0; i < setups->count; i++) {
        kf_driver *own = &setups->items[i].driver;
        if (driver) {
            named.force_jit = own->force_jit;
            named.disable_jit = own->disable_jit;
            *own = named;
        }
        if (jit) {
            own->force_jit = force;
            own->disable_jit = off;
        }
    }
    return KF_OK;
}

static bool is_within(int version, kf_span span) {
    return !version || (version >= span.oldest && (!span.newest || version <= span.newest));
}

kf_status kf_setups_plan_flags(const kf_setups *setups, bool all, kf_flags_options options, kf_flags *flags,
                               kf_error *error) {
    *flags = (kf_flags){0};
    kf_destination *destinations = kf_allocated(calloc(setups->count + 1, sizeof *destinations));
    size_t count = 0;
    for (size_t i = 0; i < setups->count; i++) {
        const kf_setup *setup = &setups->items[i];
        const kf_target gpu = setup->gpu.target;
        if (!all || (gpu.kind == KF_CODE_SASS && is_within(options.toolkit, kf_toolkits_for_gpu(gpu.arch)) &&
                     is_within(setup->driver.cuda, kf_drivers_for_gpu(gpu.arch))))
            destinations[count++] = (kf_destination){gpu, setup->driver};
    }
    const kf_status status = kf_flags_plan(destinations, count, options, flags, error);
    free(destinations);
    return status;
}
