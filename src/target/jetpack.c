#include "target/jetpack.h"

#include "base/array.h"

enum { JETSON_BRANCH = 540 };

static const kf_jetpack jetpacks[] = {
#include "jetpacks.rows"
};

static const kf_jetpack newest[] = {
#include "newest_jetpack.rows"
};

typedef struct module {
    int capability, first, last; /* versions of JetPack; `last` is 0 while there are new ones */
    int skipped;                 /* a row of the table that is not for this module */
} module;

static const module modules[] = {
#include "jetson_modules.rows"
};

static int cuda_of(const kf_dotted *version, bool is_l4t) {
    const int number = 100 * version->parts[0] + version->parts[1];
    if (version->parts[1] >= 100 || number > (is_l4t ? newest->l4t : newest->version))
        return 0;
    int cuda = 0;
    for (size_t i = 0; i < KF_COUNT(jetpacks) && (is_l4t ? jetpacks[i].l4t : jetpacks[i].version) <= number;
         i++)
        cuda = jetpacks[i].cuda;
    return cuda;
}

int kf_cuda_of_jetpack(const kf_dotted *version) {
    return cuda_of(version, false);
}

int kf_cuda_of_l4t(const kf_dotted *version) {
    return cuda_of(version, true);
}

/* The second number is that of L4T R36. JetPack 7 has the desktop's numbers. */
int kf_cuda_of_jetson_driver(const kf_dotted *version) {
    if (version->parts[0] != JETSON_BRANCH || version->parts[1] >= 10)
        return 0;
    return kf_cuda_of_l4t(&(kf_dotted){{36, version->parts[1]}, 2});
}

static const module *module_of(int capability) {
    for (size_t i = 0; i < KF_COUNT(modules); i++)
        if (modules[i].capability == capability)
            return &modules[i];
    return NULL;
}

const kf_jetpack *kf_first_jetpack(int capability, int cuda) {
    const module *own = module_of(capability);
    for (const kf_jetpack *each = jetpacks; own && each < jetpacks + KF_COUNT(jetpacks); each++)
        if (each->cuda >= cuda && each->version >= own->first && each->version != own->skipped &&
            (!own->last || each->version <= own->last))
            return each;
    return NULL;
}

const kf_jetpack *kf_last_jetpack(int capability) {
    const module *own = module_of(capability);
    for (size_t i = 0; own && i < KF_COUNT(jetpacks); i++)
        if (jetpacks[i].version == own->last)
            return &jetpacks[i];
    return NULL;
}
