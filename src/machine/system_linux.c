#include "machine/system.h"

#ifndef _WIN32

#include "base/array.h"
#include "base/words.h"
#include "machine/sysfs_linux.h"
#include "target/versions.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 ..." */
static void read_module_version(kf_platform *system, int root) {
    char text[256];
    char *rest = NULL;
    kf_dotted number;
    if (!kf_sysfs_read(root, "proc/driver/nvidia/version", text, sizeof text))
        kf_sysfs_read(root, "sys/module/nvidia/version", text, sizeof text);
    system->has_proprietary_module = strstr(text, "Kernel Module") && !strstr(text, "Open Kernel Module");
    for (const char *word = strtok_r(text, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest))
        if (kf_dotted_parse(word, &number) && number.count > 1) {
            snprintf(system->module_version, sizeof system->module_version, "%s", word);
            return;
        }
}

/* "# R36 (release), REVISION: 4.3, GCID: ..." */
static void read_jetson_release(kf_platform *system, int root) {
    char text[128];
    kf_driver release;
    if (kf_sysfs_read(root, "etc/nv_tegra_release", text, sizeof text) &&
        kf_driver_parse(text, &release, NULL) == KF_OK)
        memcpy(system->jetson_release, release.version, sizeof release.version);
}

/* A scheduler denies a job the GPUs of other jobs, so only a refusal of all of them counts. */
static void check_gpu_nodes(kf_platform *system, int root) {
    DIR *nodes = kf_sysfs_list(root, "dev");
    if (!nodes)
        return;
    for (const struct dirent *node; (node = readdir(nodes)) != NULL;) {
        if (strncmp(node->d_name, "nvidia", 6) != 0 || !kf_is_digit(node->d_name[6]))
            continue;
        if (!kf_sysfs_is_denied(dirfd(nodes), node->d_name)) {
            system->denied_node[0] = '\0';
            break;
        }
        snprintf(system->denied_node, sizeof system->denied_node, "/dev/%.20s", node->d_name);
    }
    closedir(nodes);
}

static void check_nodes(kf_platform *system, int root) {
    static const char *const shared_nodes[] = {"dev/nvidia-uvm", "dev/nvidiactl", "dev/dxg", "dev/nvmap"};
    if (kf_sysfs_exists(root, "dev/nvidiactl")) {
        system->lacks_uvm = !system->jetson && !kf_sysfs_exists(root, "dev/nvidia-uvm");
        system->is_cut_off = kf_sysfs_is_denied_by_cgroup(root, "dev/nvidiactl");
        check_gpu_nodes(system, root);
    }
    for (size_t i = 0; i < KF_COUNT(shared_nodes); i++) {
        if (!kf_sysfs_exists(root, shared_nodes[i]))
            continue;
        system->has_nodes = true;
        if (kf_sysfs_is_denied(root, shared_nodes[i]))
            snprintf(system->denied_node, sizeof system->denied_node, "/%s", shared_nodes[i]);
    }
}

static bool is_container(int root) {
    static const char *const marks[] = {".dockerenv", "run/.containerenv", ".singularity.d",
                                        "run/secrets/kubernetes.io", "run/systemd/container"};
    for (size_t i = 0; i < KF_COUNT(marks); i++)
        if (kf_sysfs_exists(root, marks[i]))
            return true;
    return false;
}

static bool runs_mps(int root) {
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/control", folder ? folder : "tmp/nvidia-mps");
    return kf_sysfs_exists(root, path);
}

void kf_system_read(kf_platform *system, const char *root_path) {
    *system = (kf_platform){0};
    const int root = kf_sysfs_open_root(root_path);
    if (root < 0)
        return;
    char kernel[128];
    kf_sysfs_read(root, "proc/sys/kernel/osrelease", kernel, sizeof kernel);
    system->wsl = strstr(kernel, "icrosoft") || kf_sysfs_exists(root, "dev/dxg");
    system->jetson = kf_sysfs_exists(root, "etc/nv_tegra_release") || kf_sysfs_exists(root, "dev/nvmap");
    system->container = is_container(root);
    system->runs_mps = runs_mps(root);
    read_module_version(system, root);
    read_jetson_release(system, root);
    check_nodes(system, root);
    close(root);
}

static unsigned read_property(int devices, const char *address, const char *property) {
    char path[NAME_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", address, property);
    return (unsigned)kf_sysfs_number(devices, path, 0);
}

static void read_card(kf_pci_card *card, int devices, const char *address) {
    char path[NAME_MAX + 16];
    char target[PATH_MAX] = "";
    snprintf(path, sizeof path, "%s/driver", address);
    const char *slash =
        readlinkat(devices, path, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
    snprintf(card->address, sizeof card->address, "%.23s", address);
    snprintf(card->driver, sizeof card->driver, "%.31s", slash ? slash + 1 : "");
}

void kf_system_list_cards(kf_pci_cards *cards, const char *root_path) {
    enum { DISPLAY = 0x03, ACCELERATOR = 0x12 };
    cards->count = 0;
    const int root = kf_sysfs_open_root(root_path);
    if (root < 0)
        return;
    DIR *devices = kf_sysfs_list(root, "sys/bus/pci/devices");
    close(root);
    if (!devices)
        return;
    for (const struct dirent *entry;
         cards->count < KF_COUNT(cards->items) && (entry = readdir(devices)) != NULL;) {
        /* A card is function 0 of its slot, which spares most reads on a server. */
        const unsigned vendor =
            strstr(entry->d_name, ".0") ? read_property(dirfd(devices), entry->d_name, "vendor") : 0;
        if (vendor != KF_PCI_NVIDIA && vendor != KF_PCI_AMD)
            continue;
        /* The class leaves out bridges and switches. */
        const unsigned kind = read_property(dirfd(devices), entry->d_name, "class") >> 16;
        if (kind != DISPLAY && !(kind == ACCELERATOR && vendor == KF_PCI_AMD))
            continue;
        kf_pci_card *card = &cards->items[cards->count++];
        *card =
            (kf_pci_card){.vendor = vendor, .device = read_property(dirfd(devices), entry->d_name, "device")};
        read_card(card, dirfd(devices), entry->d_name);
    }
    closedir(devices);
}

#endif
