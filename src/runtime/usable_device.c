#include "runtime/startup.h"

#include <stdio.h>

static int usable_device(const void *address, const kf_startup_options *options, char *why, size_t why_size) {
    kf_error error;
    kf_full_startup *startup;
    kf_status status = kf_startup_judge(address, options, &startup, &error);
    if (status == KF_OK)
        status = kf_startup_conclude(startup, &error);
    const int device = status == KF_OK ? startup->summary.device : -1;
    if (why && status == KF_OK)
        snprintf(why, why_size, "%s", startup->summary.why);
    else if (why)
        snprintf(why, why_size, "The device code could not be checked: %s.", error.message);
    kf_startup_free((kf_startup *)startup);
    return device;
}

int kf_usable_device(const void *address, char *why, size_t why_size) {
    return usable_device(address, NULL, why, why_size);
}

int kf_usable_device_for(const void *const *modules, size_t count, char *why, size_t why_size) {
    const kf_startup_options options = {sizeof options, .modules = modules, .module_count = count};
    return usable_device(NULL, &options, why, why_size);
}
