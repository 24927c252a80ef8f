#include "machine/nvml.h"

#include "base/error.h"
#include "machine/library.h"
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct pci_info {
    char legacy_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
} pci_info;

typedef struct memory_v1 {
    unsigned long long total, free, used;
} memory_v1;

typedef struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
} memory_v2;

typedef struct functions {
    int (*init)(void);
    int (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **gpu);
    int (*capability)(void *gpu, int *major, int *minor);
    /* The rest may be NULL. */
    int (*driver_version)(char *text, unsigned size);
    int (*name)(void *gpu, char *text, unsigned size);
    int (*uuid)(void *gpu, char *text, unsigned size);
    int (*pci)(void *gpu, pci_info *pci);
    int (*memory_v1)(void *gpu, memory_v1 *memory);
    int (*memory_v2)(void *gpu, memory_v2 *memory);
    int (*compute_mode)(void *gpu, int *mode);
    int (*mig_mode)(void *gpu, unsigned *current, unsigned *pending);
    int (*instance_limit)(void *gpu, unsigned *count);
    int (*instance)(void *gpu, unsigned index, void **instance);
} functions;

static const char function_names[] = "nvmlInit_v2\0"
                                     "nvmlShutdown\0"
                                     "nvmlDeviceGetCount_v2\0"
                                     "nvmlDeviceGetHandleByIndex_v2\0"
                                     "nvmlDeviceGetCudaComputeCapability\0"
                                     "nvmlSystemGetDriverVersion\0"
                                     "nvmlDeviceGetName\0"
                                     "nvmlDeviceGetUUID\0"
                                     "nvmlDeviceGetPciInfo_v3\0"
                                     "nvmlDeviceGetMemoryInfo\0"
                                     "nvmlDeviceGetMemoryInfo_v2\0"
                                     "nvmlDeviceGetComputeMode\0"
                                     "nvmlDeviceGetMigMode\0"
                                     "nvmlDeviceGetMaxMigDeviceCount\0"
                                     "nvmlDeviceGetMigDeviceHandleByIndex\0";

#define ANSWERS(function, ...) ((function) && (function)(__VA_ARGS__) == KF_NVML_SUCCESS)

static void read_text(int (*function)(void *, char *, unsigned), void *handle, char *text, size_t size) {
    if (!ANSWERS(function, handle, text, (unsigned)size - 1))
        text[0] = '\0';
}

static void read_memory(const functions *nvml, void *handle, kf_device *device) {
    memory_v2 memory = {.version = (unsigned)sizeof memory | 2U << 24};
    memory_v1 old_memory;
    if (ANSWERS(nvml->memory_v2, handle, &memory)) {
        device->installed_memory_bytes = (int64_t)memory.total;
        device->total_memory_bytes = (int64_t)(memory.total - memory.reserved);
        device->free_memory_bytes = (int64_t)memory.free;
    } else if (ANSWERS(nvml->memory_v1, handle, &old_memory)) {
        device->installed_memory_bytes = (int64_t)old_memory.total;
        device->free_memory_bytes = (int64_t)old_memory.free;
    }
}

static int read_gpu(const functions *nvml, void *handle, kf_device *device) {
    int major = 0;
    int minor = 0;
    const int result = nvml->capability(handle, &major, &minor);
    if (result != KF_NVML_SUCCESS)
        return result;
    device->gpu.target.arch = 10 * major + minor;
    read_text(nvml->name, handle, device->gpu.name, sizeof device->gpu.name);
    read_text(nvml->uuid, handle, device->uuid, sizeof device->uuid);
    read_memory(nvml, handle, device);
    pci_info pci;
    if (ANSWERS(nvml->pci, handle, &pci))
        snprintf(device->pci_address, sizeof device->pci_address, KF_PCI_FORMAT, pci.domain, pci.bus & 0xff,
                 pci.device & 0xff);
    int mode;
    if (ANSWERS(nvml->compute_mode, handle, &mode))
        device->compute_mode = mode;
    unsigned mig;
    unsigned pending_mig;
    if (ANSWERS(nvml->mig_mode, handle, &mig, &pending_mig))
        device->mig_enabled = mig != 0;
    return KF_NVML_SUCCESS;
}

static kf_status read_instances(const functions *nvml, void *gpu, kf_nvml_view *view, kf_error *error) {
    unsigned limit = 0;
    if (!ANSWERS(nvml->instance_limit, gpu, &limit))
        return KF_OK;
    for (unsigned i = 0; i < KF_MIN(limit, KF_MAX_DEVICES); i++) {
        void *handle;
        if (!ANSWERS(nvml->instance, gpu, i, &handle))
            continue;
        kf_device instance;
        kf_device_clear(&instance);
        read_text(nvml->uuid, handle, instance.uuid, sizeof instance.uuid);
        read_memory(nvml, handle, &instance);
        if (!KF_PUSH(view->instances, instance))
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

static kf_status read_gpus(const functions *nvml, kf_nvml_view *view, kf_error *error) {
    unsigned count = 0;
    view->result = nvml->count(&count);
    if (view->result != KF_NVML_SUCCESS)
        return KF_OK;
    if (count > KF_MAX_DEVICES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "NVML reports more than %d GPUs", KF_MAX_DEVICES);
    for (unsigned i = 0; i < count; i++) {
        kf_device device;
        kf_device_clear(&device);
        device.nvml_index = i;
        void *handle = NULL;
        int result = nvml->handle(i, &handle);
        if (result == KF_NVML_NO_PERMISSION)
            continue; /* NVML counts the GPUs of other jobs; CUDA does not */
        if (result == KF_NVML_SUCCESS)
            result = read_gpu(nvml, handle, &device);
        if (result != KF_NVML_SUCCESS)
            view->result = result;
        else if (!KF_PUSH(view->gpus, device))
            return KF_FAIL_MEMORY(error);
        if (device.mig_enabled != 1)
            continue;
        const size_t earlier = view->instances.count;
        KF_TRY(read_instances(nvml, handle, view, error));
        if (view->instances.count == earlier && !view->empty_mig_gpus++)
            view->first_empty_mig_gpu = i;
    }
    if (count && !view->gpus.count && view->result == KF_NVML_SUCCESS)
        view->result = KF_NVML_NO_PERMISSION;
    return KF_OK;
}

/* A domain may have more than four digits, so the longer address is the later one. */
static int compare_addresses(const void *first, const void *second) {
    const kf_device *a = first;
    const kf_device *b = second;
    const int by_length = (int)strlen(a->pci_address) - (int)strlen(b->pci_address);
    const int by_address = by_length ? by_length : strcmp(a->pci_address, b->pci_address);
    return by_address ? by_address : (int)(a->nvml_index - b->nvml_index);
}

kf_status kf_nvml_read(kf_nvml_view *view, const char *root, bool exiting, kf_error *error) {
    *view = (kf_nvml_view){.result = KF_NVML_MISSING};
    kf_library library;
    functions nvml;
    if (!kf_library_open(&library, KF_LIBRARY_NVML, root))
        return KF_OK;
    kf_library_bind(&library, function_names, &nvml);
    if (!nvml.init || !nvml.shutdown || !nvml.count || !nvml.handle || !nvml.capability)
        return KF_OK;
    view->result = nvml.init();
    if (view->result != KF_NVML_SUCCESS)
        return KF_OK;
    if (!ANSWERS(nvml.driver_version, view->driver_version, sizeof view->driver_version - 1))
        view->driver_version[0] = '\0';
    const kf_status status = read_gpus(&nvml, view, error);
    if (!exiting)
        nvml.shutdown();
    if (view->gpus.count)
        qsort(view->gpus.items, view->gpus.count, sizeof(kf_device), compare_addresses);
    return status;
}

void kf_nvml_free(kf_nvml_view *view) {
    free(view->gpus.items);
    free(view->instances.items);
}
