/* A GPU's specs as text, for `kernfit devices` and for other programs. */
#include "machine/spec_table.h"

#include "machine/machine.h"

#include <inttypes.h>
#include <stdio.h>

#define LABEL "  %-34s"

void kf_text_add_device_heading(kf_text *out, const kf_device *device) {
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
    if (!*value)
        return;
    kf_text_add(out, LABEL, label);
    kf_text_add_printable(out, value);
    kf_text_add(out, "\n");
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

void kf_text_add_device(kf_text *out, const kf_device *device) {
    kf_text_add_device_heading(out, device);
    kf_text_add(out, "\n");
    add_specs(out, device);
    add_peers(out, device);
}

size_t kf_device_describe(const kf_device *device, char *text, size_t size) {
    kf_text whole = {0};
    if (device)
        kf_text_add_device(&whole, device);
    const int length = snprintf(text, size, "%s", whole.failed ? "" : kf_text_string(&whole));
    kf_text_free(&whole);
    return (size_t)length;
}

static kf_status print(const kf_machine *machine, int ordinal, kf_error *error) {
    const kf_device *device = ordinal < 0 ? NULL : kf_machine_device(machine, (size_t)ordinal);
    if (!device && machine->state != KF_MACHINE_OK)
        return KF_FAIL(error, KF_ERROR_DRIVER, "%s", machine->cause);
    if (!device)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "there is no GPU %d; the last is %zu", ordinal,
                       machine->device_count - 1);
    kf_text text = {0};
    kf_text_add_device(&text, device);
    const kf_status status = text.failed ? KF_FAIL_MEMORY(error)
                             : fputs(text.data, stdout) < 0
                                 ? KF_FAIL(error, KF_ERROR_IO, "cannot write to standard output")
                                 : KF_OK;
    kf_text_free(&text);
    return status;
}

kf_status kf_print_device(int ordinal, kf_error *error) {
    const kf_probe_options options = {.struct_size = sizeof options, .full = true, .include_amd = true};
    kf_machine *machine;
    KF_TRY(kf_machine_probe(&options, &machine, error));
    const kf_status status = print(machine, ordinal, error);
    kf_machine_free(machine);
    return status;
}
