#include "report/devices.h"

#include "machine/machine.h"
#include "machine/spec_table.h"
#include "target/versions.h"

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
        if (report->brief) {
            kf_text_add_device_heading(out, device);
            add_memory_in_brief(out, device);
            kf_text_add(out, "\n");
            continue;
        }
        kf_text_add_device(out, device);
        if (report->attributes)
            add_attributes(out, device);
    }
}
