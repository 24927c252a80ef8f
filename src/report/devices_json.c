#include "report/devices.h"

#include "base/array.h"
#include "machine/machine.h"
#include "machine/spec_table.h"
#include "report/json.h"
#include "target/host.h"

#include <stdio.h>

static void put_text(json_t *object, const char *key, const char *text) {
    if (text && *text)
        kf_json_set(object, key, kf_json_text(text));
}

static void put_if_true(json_t *object, const char *key, bool value) {
    if (value)
        kf_json_set(object, key, json_true());
}

static json_t *spec_json(const kf_spec *spec, const int64_t *values) {
    if (spec->unit == KF_UNIT_YES_NO)
        return json_boolean(values[0]);
    if (spec->unit == KF_UNIT_COMPUTE_MODE)
        return json_string(kf_compute_mode_name(values[0]));
    if (spec->length == 1)
        return json_integer(values[0]);
    json_t *list = json_array();
    for (size_t i = 0; i < spec->length; i++)
        kf_json_append(list, json_integer(values[i]));
    return list;
}

static void put_peers(json_t *gpu, const kf_device *device) {
    json_t *peers = json_array();
    bool answered = false;
    for (int peer = 0; peer < KF_MAX_DEVICES; peer++) {
        const int access = kf_device_peer_access(device, peer);
        answered |= access != KF_ABSENT;
        if (access == 1)
            kf_json_append(peers, json_integer(peer));
    }
    if (answered)
        kf_json_set(gpu, "peers", peers);
    else
        json_decref(peers);
}

static json_t *attributes_json(const kf_device *device) {
    json_t *attributes = json_object();
    for (int number = 0, value; number < KF_ATTRIBUTE_LIMIT; number++) {
        char key[16];
        snprintf(key, sizeof key, "%d", number);
        if (kf_device_attribute(device, number, &value))
            kf_json_set(attributes, key, json_integer(value));
    }
    return attributes;
}

static json_t *gpu_json(const kf_devices_report *report, const kf_device *device) {
    char capability[KF_TARGET_NAME_SIZE];
    json_t *gpu = json_object();
    kf_json_set(gpu, "name", kf_json_text(device->gpu.name));
    put_text(gpu, "capability", kf_gpu_capability(&device->gpu, capability));
    if (report->brief)
        return gpu;
    put_text(gpu, "generation", kf_gpu_generation(&device->gpu));
    kf_json_set(gpu, "ordinal", json_integer(device->ordinal));
    put_text(gpu, "uuid", device->uuid);
    put_text(gpu, "pci_address", device->pci_address);
    size_t count;
    for (const kf_spec *spec = kf_specs(&count); count--; spec++) {
        const int64_t *values = kf_spec_values(spec, device);
        if (values)
            kf_json_set(gpu, spec->key, spec_json(spec, values));
    }
    put_peers(gpu, device);
    if (report->attributes)
        kf_json_set(gpu, "attributes", attributes_json(device));
    return gpu;
}

static json_t *driver_json(const kf_devices_report *report) {
    const kf_driver *driver = &report->machine->driver;
    if (!driver->cuda && !driver->version[0] && !report->machine->library[0])
        return json_null();
    json_t *object = json_object();
    kf_json_set(object, "version", kf_json_text(driver->version[0] ? driver->version : NULL));
    kf_json_set(object, "cuda", kf_json_cuda(driver->cuda));
    put_if_true(object, "force_jit", driver->force_jit);
    put_if_true(object, "disable_jit", driver->disable_jit);
    put_if_true(object, "lacks_jit_compiler", driver->lacks_jit_compiler);
    if (!report->brief)
        put_text(object, "library", report->machine->library);
    return object;
}

static json_t *doubts_json(uint32_t doubts) {
    static const char *const names_by_bit[] = {"order", "selection", "mig", "no-nvml", "compat", "setup"};
    json_t *list = json_array();
    for (size_t bit = 0; bit < KF_COUNT(names_by_bit); bit++)
        if (doubts >> bit & 1)
            kf_json_append(list, json_string(names_by_bit[bit]));
    return list;
}

void kf_devices_write_json(kf_text *out, const kf_devices_report *report) {
    const kf_machine *machine = report->machine;
    json_t *root = json_object();
    kf_json_set(root, "schema", json_integer(KF_JSON_SCHEMA));
    kf_json_set(root, "host", kf_json_text(report->host));
    put_text(root, "processor", kf_host_processor_name(kf_this_host_processor()));
    put_text(root, "state", kf_machine_state_name(machine->state));
    if (!report->brief || machine->state != KF_MACHINE_OK) {
        put_text(root, "cause", machine->cause);
        put_text(root, "fix", machine->fix);
    }
    if (machine->cuda_error)
        kf_json_set(root, "cuda_error", json_integer(machine->cuda_error));
    if (machine->doubts)
        kf_json_set(root, "doubts", doubts_json(machine->doubts));
    kf_json_set(root, "driver", driver_json(report));
    json_t *gpus = json_array();
    for (size_t i = 0; i < machine->device_count; i++)
        kf_json_append(gpus, gpu_json(report, kf_machine_device(machine, i)));
    kf_json_set(root, "gpus", gpus);
    kf_json_write(out, root, report->brief);
}
