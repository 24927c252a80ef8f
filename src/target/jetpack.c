#include "target/jetpack.h"

#include "base/array.h"

enum { JETSON_BRANCH = 540 };

/* The releases that changed the CUDA version or the modules, and the last for some modules. Sources: the
 * tables of jetson-containers, jetpack-nixos and meta-tegra. */
static const kf_jetpack jetpacks[] = {
    {300, 2701, 8000},  {302, 2802, 9000},  {400, 3100, 10000}, {404, 3204, 10020},
    {406, 3206, 10020}, {500, 3400, 11040}, {501, 3502, 11040}, {600, 3600, 12020},
    {601, 3604, 12060}, {700, 3800, 13000}, {702, 3900, 13020},
};
enum { NEWEST_JETPACK = 702, NEWEST_L4T = 3902 };

typedef struct module {
    int capability, first, last; /* versions of JetPack; `last` is 0 while there are new ones */
    int skipped;                 /* a row of the table that is not for this module */
} module;

static const module modules[] = {
    {53, 300, 406, 0}, {62, 300, 406, 0}, {72, 400, 501, 0},
    {87, 500, 0, 700}, {101, 700, 0, 0},  {110, 700, 0, 0},
};

static int cuda_of(const kf_dotted *version, bool is_l4t) {
    const int number = 100 * version->parts[0] + version->parts[1];
    if (version->parts[1] >= 100 || number > (is_l4t ? NEWEST_L4T : NEWEST_JETPACK))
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
