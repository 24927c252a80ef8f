#include "machine/variables.h"

#include "base/words.h"

#include <stdlib.h>
#include <string.h>

enum { PREFIX_LENGTH = 4 };

static bool is_uuid(const char *entry) {
    return strncmp(entry, "GPU-", PREFIX_LENGTH) == 0 || strncmp(entry, "MIG-", PREFIX_LENGTH) == 0;
}

/* The driver ignores hyphens, letter case, and whatever follows the last digit of a whole UUID. */
static bool starts_uuid(const char *entry, const char *uuid) {
    if (!is_uuid(uuid))
        return false;
    entry += PREFIX_LENGTH;
    uuid += PREFIX_LENGTH;
    for (bool any = false;; any = true) {
        entry += strspn(entry, "-");
        uuid += strspn(uuid, "-");
        if (!*uuid || !*entry || *entry == ',')
            return any;
        if (kf_lower(*entry++) != kf_lower(*uuid++))
            return false;
    }
}

/* Each of these gives the position of the GPU that an entry names, or `count`. */

static size_t find_by_uuid(const char *entry, const kf_device *gpus, size_t count) {
    size_t found = count;
    for (size_t i = 0; i < count && is_uuid(entry); i++) {
        if (!starts_uuid(entry, gpus[i].uuid))
            continue;
        if (found != count)
            return count;
        found = i;
    }
    return found;
}

/* The driver takes the low 32 bits of the number that an entry starts with, and ignores the rest. */
static size_t find_by_index(const char *entry, size_t count) {
    char *end;
    const uint32_t index = (uint32_t)strtoul(entry, &end, 10);
    return end != entry && index < count ? index : count;
}

void kf_select_visible(kf_selection *selection, const char *list, const kf_device *gpus, size_t count) {
    *selection = (kf_selection){0};
    for (; !list && selection->count < count; selection->count++)
        selection->chosen[selection->count] = (uint8_t)selection->count;
    /* The first entry decides between indices and UUIDs, and one of the other kind ends the list. */
    selection->by_index = list && !is_uuid(list);
    for (const char *entry = list; entry;) {
        const size_t found =
            selection->by_index ? find_by_index(entry, count) : find_by_uuid(entry, gpus, count);
        if (found == count)
            return;
        if (memchr(selection->chosen, (int)found, selection->count)) {
            *selection = (kf_selection){.repeats = true};
            return;
        }
        selection->chosen[selection->count++] = (uint8_t)found;
        const char *comma = strchr(entry, ',');
        entry = comma ? comma + 1 : NULL;
    }
}

kf_device_order kf_read_device_order(void) {
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (!order || strcmp(order, "FASTEST_FIRST") == 0)
        return KF_ORDER_FASTEST_FIRST;
    return strcmp(order, "PCI_BUS_ID") == 0 ? KF_ORDER_PCI : KF_ORDER_INVALID;
}

static bool is_switched_on(const char *ptx_name, const char *general_name) {
    const char *value = getenv(ptx_name);
    if (!value)
        value = getenv(general_name);
    return value && strtol(value, NULL, 10) == 1;
}

void kf_read_jit_variables(kf_driver *driver) {
    driver->force_jit = is_switched_on("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT");
    driver->disable_jit = is_switched_on("CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT");
}
