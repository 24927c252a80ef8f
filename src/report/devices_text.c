#include "report/devices.h"

#include "machine/machine.h"
#include "report/devices_specs.h"
#include "target/versions.h"

#include <inttypes.h>

#define LABEL "  %-34s"

static void add_line(kf_text *out, const char *start, const char *untrusted) {
    if (!*untrusted)
        return;
    kf_text_add(out, "%s", start);
    kf_text_add_printable(out, untrusted);
    kf_text_add(out, "\n");
}

static void add_driver(kf_text *out, const kf_devices_report *report) {
    const kf_machine *machine = report->machine;
    const kf_driver *driver = &machine->driver;
    kf_text_add_printable(out, report->host);
    if (driver->version[0]) {
        kf_text_add(out, ", driver ");
        kf_text_add_printable(out, driver->version);
    }
    if (driver->cuda)
        kf_text_add(out, " (CUDA " KF_CUDA_FORMAT ")", KF_CUDA_PARTS(driver->cuda));
    kf_text_add(out, ": %s\n", kf_machine_state_name(machine->state));
    add_line(out, "  ", machine->cause);
    add_line(out, "  Fix: ", machine->fix);
    if (driver->force_jit)
        kf_text_add(out, "  The environment forces JIT, so machine code in fatbins is ignored.\n");
    if (driver->disable_jit)
        kf_text_add(out, "  The environment disables JIT, so PTX is not compiled.\n");
    if (!report->brief && machine->state == KF_MACHINE_OK)
        add_line(out, "  Library: ", machine->library);
}

static void add_heading(kf_text *out, const kf_device *device) {
    char capability[KF_TARGET_NAME_SIZE];
    const char *generation = kf_gpu_generation(&device->gpu);
    kf_text_add(out, "%s", device->gpu.target.kind == KF_CODE_AMD ? "AMD " : "");
    if (device->ordinal == KF_ABSENT)
        kf_text_add(out, "GPU ?: ");
    else
        kf_text_add(out, "GPU %" PRId64 ": ", device->ordinal);
    kf_text_add_printable(out, device->gpu.name);
    kf_text_add(out, " (%s%s%s)", kf_gpu_capability(&device->gpu, capability), generation ? ", " : "",
                generation ? generation : "");
}

static void add_memory_in_brief(kf_text *out, const kf_device *device) {
    if (device->total_memory_bytes != KF_ABSENT) {
        kf_text_add(out, ", ");
        kf_text_add_size(out, (uint64_t)device->total_memory_bytes);
    }
    if (device->free_memory_bytes != KF_ABSENT) {
        kf_text_add(out, ", ");
        kf_text_add_size(out, (uint64_t)device->free_memory_bytes);
        kf_text_add(out, " free");
    }
}

static void add_value(kf_text *out, kf_spec_unit unit, int64_t value) {
    switch (unit) {
    case KF_UNIT_COUNT: kf_text_add(out, "%" PRId64, value); break;
    case KF_UNIT_BYTES: kf_text_add_size(out, (uint64_t)value); break;
    case KF_UNIT_KHZ: kf_text_add(out, "%.0f MHz", (double)value / 1e3); break;
    case KF_UNIT_BITS: kf_text_add(out, "%" PRId64 " bits", value); break;
    case KF_UNIT_BYTES_PER_SECOND: kf_text_add(out, "%.1f GB/s", (double)value / 1e9); break;
    case KF_UNIT_YES_NO: kf_text_add(out, "%s", value ? "yes" : "no"); break;
    case KF_UNIT_COMPUTE_MODE: kf_text_add(out, "%s", kf_compute_mode_name(value)); break;
    }
}

static void add_identifier(kf_text *out, const char *label, const char *value) {
    if (*value)
        kf_text_add(out, LABEL, label);
    add_line(out, "", value);
}

static void add_specs(kf_text *out, const kf_device *device) {
    add_identifier(out, "UUID", device->uuid);
    add_identifier(out, "PCI address", device->pci_address);
    size_t count;
    for (const kf_spec *spec = kf_specs(&count); count--; spec++) {
        const int64_t *values = kf_spec_values(spec, device);
        if (!values)
            continue;
        kf_text_add(out, LABEL, kf_spec_label(spec, device));
        for (size_t i = 0; i < spec->length; i++) {
            add_value(out, spec->unit, values[i]);
            kf_text_add(out, "%s", i + 1 < spec->length ? " x " : "\n");
        }
    }
}

static void add_peers(kf_text *out, const kf_device *device) {
    size_t answered = 0;
    size_t reached = 0;
    for (int peer = 0; peer < KF_MAX_DEVICES; peer++) {
        const int access = kf_device_peer_access(device, peer);
        if (access != KF_ABSENT && !answered++)
            kf_text_add(out, LABEL, "Peer access");
        if (access == 1)
            kf_text_add(out, "%s%d", reached++ ? ", " : "GPU ", peer);
    }
    if (answered)
        kf_text_add(out, "%s\n", reached ? "" : "none");
}

static void add_attributes(kf_text *out, const kf_device *device) {
    for (int number = 0, value; number < KF_ATTRIBUTE_LIMIT; number++)
        if (kf_device_attribute(device, number, &value))
            kf_text_add(out, "  Attribute %-24d%d\n", number, value);
}

void kf_devices_write_text(kf_text *out, const kf_devices_report *report) {
    add_driver(out, report);
    for (size_t i = 0; i < report->machine->device_count; i++) {
        const kf_device *device = kf_machine_device(report->machine, i);
        kf_text_add(out, "%s", report->brief ? "" : "\n");
        add_heading(out, device);
        if (report->brief) {
            add_memory_in_brief(out, device);
            kf_text_add(out, "\n");
            continue;
        }
        kf_text_add(out, "\n");
        add_specs(out, device);
        add_peers(out, device);
        if (report->attributes)
            add_attributes(out, device);
    }
}
