#include "target/host.h"

#include "base/elf_constants.h"
#include "base/words.h"

kf_host_processor kf_host_processor_parse(const char *text) {
    if (!text)
        return KF_HOST_UNKNOWN;
    if (kf_is_word(text, "x86_64") || kf_is_word(text, "x86-64") || kf_is_word(text, "amd64") ||
        kf_is_word(text, "x64"))
        return KF_HOST_X86_64;
    return kf_is_word(text, "aarch64") || kf_is_word(text, "arm64") || kf_is_word(text, "arm")
               ? KF_HOST_AARCH64
               : KF_HOST_UNKNOWN;
}

const char *kf_host_processor_name(kf_host_processor processor) {
    static const char *const names[] = {[KF_HOST_X86_64] = "x86_64", [KF_HOST_AARCH64] = "aarch64"};
    return names[processor];
}

kf_host_processor kf_this_host_processor(void) {
#if defined(__x86_64__)
    return KF_HOST_X86_64;
#elif defined(__aarch64__)
    return KF_HOST_AARCH64;
#else
    return KF_HOST_UNKNOWN;
#endif
}

kf_host_processor kf_processor_of_machine(uint16_t machine) {
    enum { PE_X86_64 = 0x8664, PE_AARCH64 = 0xaa64 };
    if (machine == KF_EM_X86_64 || machine == PE_X86_64)
        return KF_HOST_X86_64;
    return machine == KF_EM_AARCH64 || machine == PE_AARCH64 ? KF_HOST_AARCH64 : KF_HOST_UNKNOWN;
}
