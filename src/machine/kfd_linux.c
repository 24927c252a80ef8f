/* The layout is that of kfd_topology.c and kfd_sysfs.h in Linux. Which nodes count follows ROCm's libhsakmt.
 */
#include "machine/kfd.h"

#ifndef _WIN32

#include "base/error.h"
#include "machine/machine.h"
#include "machine/sysfs_linux.h"
#include "target/amd.h"
#include "target/chips.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODES "sys/class/kfd/kfd/topology/nodes"

enum { PAGE = 4096, PATH_SIZE = 128, MOST_NODES = 1024, MOST_BANKS = 16 };
enum { AMD = 0x1002, CAPABILITY_SRAMECC = 0x4000000, HEAP_PUBLIC = 1, HEAP_PRIVATE = 2 };

/* Lines of "name value". 0 for a name that is not there. */
static uint64_t property(const char *lines, const char *name) {
    const size_t size = strlen(name);
    for (const char *at = lines; (at = strstr(at, name)); at += size)
        if ((at == lines || at[-1] == '\n') && at[size] == ' ')
            return strtoull(at + size, NULL, 10);
    return 0;
}

static int64_t scaled_or_absent(uint64_t value, int64_t scale) {
    return value && value <= (uint64_t)(INT64_MAX / scale) ? (int64_t)value * scale : KF_ABSENT;
}

/* 90010 is gfx90a. Before Linux 5.15 there is only the chip's name. */
static int read_processor(int root, int node, const char *properties) {
    const int version = (int)(property(properties, "gfx_target_version") % 1000000);
    char path[PATH_SIZE];
    char name[32];
    snprintf(path, sizeof path, NODES "/%d/name", node);
    if (version)
        return kf_amd_processor_of_version(version / 10000, version / 100 % 100, version % 100);
    return kf_sysfs_read(root, path, name, sizeof name) ? kf_amd_processor_of_chip(name) : 0;
}

static void read_memory(int root, int node, kf_device *device) {
    char path[PATH_SIZE];
    char bank[256];
    uint64_t total = 0;
    for (int i = 0; i < MOST_BANKS; i++) {
        snprintf(path, sizeof path, NODES "/%d/mem_banks/%d/properties", node, i);
        if (!kf_sysfs_read(root, path, bank, sizeof bank))
            break;
        const uint64_t heap = property(bank, "heap_type");
        if (heap != HEAP_PUBLIC && heap != HEAP_PRIVATE)
            continue;
        total += property(bank, "size_in_bytes");
        device->memory_bus_bits = scaled_or_absent(property(bank, "width"), 1);
        device->memory_clock_khz = scaled_or_absent(property(bank, "mem_clk_max"), 1000);
    }
    device->total_memory_bytes = scaled_or_absent(total, 1);
}

/* ROCm takes a GPU's name from this list of libdrm's, whose lines are "744C,\tC8,\tAMD Radeon RX 7900 XTX".
 */
static bool find_listed_name(int root, const char *path, unsigned long id, long revision, kf_gpu *gpu) {
    const int file = openat(root, path, O_RDONLY | O_CLOEXEC);
    FILE *list = file < 0 ? NULL : fdopen(file, "r");
    if (file >= 0 && !list)
        close(file);
    bool found = false;
    for (char line[256], *rest; list && !found && fgets(line, sizeof line, list);) {
        found = strtoul(line, &rest, 16) == id && *rest == ',' && strtol(rest + 1, &rest, 16) == revision &&
                *rest == ',';
        rest += strspn(rest, ", \t");
        if (found)
            snprintf(gpu->name, sizeof gpu->name, "%.*s", (int)strcspn(rest, "\r\n"), rest);
    }
    if (list)
        fclose(list);
    return found;
}

static void read_name(int root, unsigned id, kf_device *device) {
    kf_gpu *gpu = &device->gpu;
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "sys/bus/pci/devices/%s/revision", device->pci_address);
    const long revision = kf_sysfs_number(root, path, -1);
    if (find_listed_name(root, "opt/amdgpu/share/libdrm/amdgpu.ids", id, revision, gpu) ||
        find_listed_name(root, "usr/share/libdrm/amdgpu.ids", id, revision, gpu))
        return;
    snprintf(path, sizeof path, "sys/bus/pci/devices/%s/product_name", device->pci_address);
    kf_sysfs_read(root, path, gpu->name, sizeof gpu->name);
    gpu->name[strcspn(gpu->name, "\n")] = '\0';
    const char *instinct = kf_instinct_of_pci_device(id);
    if (instinct)
        snprintf(gpu->name, sizeof gpu->name, "AMD Instinct %s", instinct);
    else if (!gpu->name[0])
        snprintf(gpu->name, sizeof gpu->name, "AMD GPU 1002:%04x", id);
}

static void read_gpu(int root, int node, const char *properties, kf_kfd_gpu *gpu) {
    kf_device *device = &gpu->device;
    const unsigned location = (unsigned)property(properties, "location_id");
    const uint64_t per_unit = property(properties, "simd_per_cu");
    const uint64_t unique = property(properties, "unique_id");
    /* The partitions of one GPU differ in the bits of the PCI function. */
    snprintf(device->pci_address, sizeof device->pci_address, KF_PCI_FORMAT,
             (unsigned)property(properties, "domain"), location >> 8 & 0xff, location >> 3 & 0x1f);
    if (unique)
        snprintf(device->uuid, sizeof device->uuid, "GPU-%016" PRIx64, unique);
    device->multiprocessors =
        scaled_or_absent(per_unit ? property(properties, "simd_count") / per_unit : 0, 1);
    device->warp_size = scaled_or_absent(property(properties, "wave_front_size"), 1);
    device->clock_khz = scaled_or_absent(property(properties, "max_engine_clk_fcompute"), 1000);
    device->shared_memory_per_block_bytes = scaled_or_absent(property(properties, "lds_size_in_kb"), 1024);
    gpu->has_sramecc = property(properties, "capability") & CAPABILITY_SRAMECC;
    read_memory(root, node, device);
    read_name(root, (unsigned)property(properties, "device_id"), device);
}

static bool may_open(kf_kfd_view *view, int root, const char *node) {
    struct stat file;
    if (fstatat(root, node, &file, 0) != 0)
        return false;
    if (!kf_sysfs_is_denied(root, node))
        return true;
    if (!view->denied_node[0]) {
        snprintf(view->denied_node, sizeof view->denied_node, "/%.30s", node);
        view->denied_group = (long)file.st_gid;
    }
    return false;
}

static kf_status read_nodes(kf_kfd_view *view, int root, kf_error *error) {
    char path[PATH_SIZE];
    char properties[PAGE];
    for (int node = 0, counted = 0; node < MOST_NODES; node++) {
        snprintf(path, sizeof path, NODES "/%d/properties", node);
        if (!kf_sysfs_exists(root, path))
            break;
        /* The kernel refuses to describe a GPU that the device cgroup withholds. */
        if (!kf_sysfs_read(root, path, properties, sizeof properties)) {
            view->withheld++;
            continue;
        }
        if (!property(properties, "simd_count") || property(properties, "vendor_id") != AMD) {
            counted++;
            continue;
        }
        kf_kfd_gpu gpu = {.node = counted};
        kf_device_clear(&gpu.device);
        gpu.device.gpu.target =
            (kf_target){.kind = KF_CODE_AMD, .arch = read_processor(root, node, properties)};
        view->has_card |= !kf_amd_is_integrated(gpu.device.gpu.target.arch);
        snprintf(path, sizeof path, "dev/dri/renderD%u", (unsigned)property(properties, "drm_render_minor"));
        if (!may_open(view, root, path)) {
            view->withheld++;
            continue;
        }
        counted++;
        read_gpu(root, node, properties, &gpu);
        if (view->gpus.count == KF_MAX_DEVICES)
            return KF_FAIL(error, KF_ERROR_LIMIT, "the kernel reports more than %d GPUs", KF_MAX_DEVICES);
        if (!KF_PUSH(view->gpus, gpu))
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

kf_status kf_kfd_read(kf_kfd_view *view, const char *root_path, kf_error *error) {
    *view = (kf_kfd_view){0};
    const int root = kf_sysfs_open_root(root_path);
    if (root < 0)
        return KF_OK;
    view->has_device = may_open(view, root, "dev/kfd") || view->denied_node[0];
    view->noretry = kf_sysfs_number(root, "sys/module/amdgpu/parameters/noretry", -1);
    const kf_status status = read_nodes(view, root, error);
    close(root);
    return status;
}

#endif
