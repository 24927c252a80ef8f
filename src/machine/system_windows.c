/* Windows has no device nodes or kernel module to look at, so the driver's own answers are all there is. */
#include "machine/system.h"

#ifdef _WIN32

#include "machine/kfd.h"

void kf_system_read(kf_platform *system, const char *root) {
    (void)root;
    *system = (kf_platform){.windows = true};
}

void kf_system_list_cards(kf_pci_cards *cards, const char *root) {
    (void)root;
    cards->count = 0;
}

kf_status kf_kfd_read(kf_kfd_view *view, const char *root, kf_error *error) {
    (void)root;
    (void)error;
    *view = (kf_kfd_view){0};
    return KF_OK;
}

#endif
