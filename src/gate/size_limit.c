#include "gate/size_limit.h"

#include "base/words.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>
#include <strings.h>

kf_status kf_size_parse(const char *text, uint64_t *bytes, kf_error *error) {
    static const char prefixes[] = "kmgt";
    char *unit;
    double amount = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, kf_lower(*unit)) : NULL;
    unit += prefix != NULL;
    const bool is_decimal = strcasecmp(unit, "b") == 0;
    for (ptrdiff_t power = prefix ? prefix - prefixes + 1 : 0; power; power--)
        amount *= is_decimal ? 1000 : 1024;
    const bool is_unit =
        !*unit || is_decimal || (prefix && (!strcasecmp(unit, "ib") || !strcasecmp(unit, "i")));
    if (!kf_is_digit(*text) || !is_unit || amount < 1 || amount > (double)(UINT64_MAX >> 2))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a size such as 100MiB or 1.5GB", text);
    *bytes = (uint64_t)amount;
    return KF_OK;
}

/* A set of a download's targets, with a bit for each. With more targets than bits, none is proposed. */
typedef uint64_t target_bits;
enum { MOST_TARGETS = 64, FUTURE_CAPABILITY = 990 };

/* What a GPU pays when targets go. Each is also the weight by which choices are compared. */
typedef enum harm { UNHARMED, OLDER_CODE = 1, NEEDS_JIT = 30, LOST = 300 } harm;

/* A GPU that new toolkits still build for counts as this many that they do not. */
enum { CURRENT_GPU_WEIGHT = 6 };

typedef struct user {
    kf_setup setup;
    target_bits native, jit, specialised, best;
    harm most; /* that it may suffer */
    int weight;
} user;

typedef struct planner {
    kf_target_set targets;
    KF_ARRAY(target_bits) modules; /* each set of targets that some module has, once */
    KF_ARRAY(user) users;
    bool may_be_for_jetson;
    uint64_t stored_bytes, zstd_bytes;
} planner;

static target_bits bit_of(const planner *plan, kf_target target) {
    for (size_t i = 0; i < plan->targets.count && i < MOST_TARGETS; i++)
        if (kf_target_compare(plan->targets.items[i].target, target) == 0)
            return (target_bits)1 << i;
    return 0;
}

static void add_modules(kf_pool *pool, planner *plan, kf_map *seen, const kf_contents *contents) {
    plan->may_be_for_jetson |= contents->processor == KF_HOST_AARCH64;
    for (size_t m = 0; m < contents->modules.count; m++) {
        const kf_module *module = &contents->modules.items[m];
        const kf_image *images = kf_module_images(contents, module);
        target_bits *held = kf_pool_allocate(pool, sizeof *held);
        for (size_t i = 0; i < module->image_count; i++) {
            *held |= bit_of(plan, images[i].target);
            plan->stored_bytes += images[i].stored_size;
            plan->zstd_bytes += images[i].compression == KF_COMPRESSION_ZSTD ? images[i].stored_size : 0;
        }
        void **known = kf_map_at_bytes(pool, seen, held, sizeof *held);
        if (!*known)
            KF_APPEND(pool, plan->modules, *held);
        *known = held;
    }
}

static void add_user(kf_pool *pool, planner *plan, kf_setup setup, harm most) {
    const bool is_retired =
        setup.gpu.target.kind == KF_CODE_SASS && kf_toolkits_for_gpu(setup.gpu.target.arch).newest;
    user gpu = {.setup = setup, .most = most, .weight = is_retired ? 1 : CURRENT_GPU_WEIGHT};
    int best_rank = 0;
    for (size_t i = 0; i < plan->targets.count && i < MOST_TARGETS; i++) {
        const kf_target target = plan->targets.items[i].target;
        const target_bits bit = (target_bits)1 << i;
        if (!kf_target_fits(target, setup.gpu.target, setup.driver.cuda))
            continue;
        *(kf_is_machine_code(target) ? &gpu.native : &gpu.jit) |= bit;
        gpu.specialised |= kf_is_specialised(target) ? bit : 0;
        const int rank = kf_target_fit(target, setup.gpu.target, setup.driver.cuda).rank;
        gpu.best = rank > best_rank ? bit : gpu.best;
        best_rank = KF_MAX(best_rank, rank);
    }
    KF_APPEND(pool, plan->users, gpu);
}

/* A GPU that was named keeps its machine code, since whether its driver can compile the PTX is not known
 * here. The last user stands for the GPUs that are yet to come. */
static void add_users(kf_pool *pool, planner *plan, const kf_survey *survey) {
    kf_setups all = {0};
    kf_setups_add_all(pool, &all);
    for (size_t i = 0; i < all.count; i++) {
        const kf_target gpu = all.items[i].gpu.target;
        bool is_named = false;
        for (size_t s = 0; s < survey->setups.count; s++)
            is_named |= kf_target_compare(survey->setups.items[s].gpu.target, gpu) == 0;
        if (!is_named && (plan->may_be_for_jetson || !kf_is_jetson(gpu.arch)))
            add_user(pool, plan, all.items[i], LOST);
    }
    for (size_t s = 0; s < survey->setups.count; s++)
        add_user(pool, plan, survey->setups.items[s], OLDER_CODE);
    add_user(pool, plan, (kf_setup){.gpu.target = {.kind = KF_CODE_SASS, .arch = FUTURE_CAPABILITY}}, LOST);
}

/* A plain image beside an `a` or `f` one often holds only kernels that trap, so it is no substitute. */
static harm harm_to(const planner *plan, const user *gpu, target_bits dropped) {
    harm worst = dropped & gpu->best ? OLDER_CODE : UNHARMED;
    for (size_t i = 0; i < plan->modules.count; i++) {
        const target_bits had = plan->modules.items[i] & (gpu->native | gpu->jit);
        const target_bits has = had & ~dropped & (had & gpu->specialised ? gpu->specialised : had);
        if (had && !has)
            return LOST;
        if (had & gpu->native && !(has & gpu->native))
            worst = NEEDS_JIT;
    }
    return worst;
}

/* Below zero if a GPU would suffer more than it may. */
static int64_t harm_of(const planner *plan, target_bits dropped) {
    int64_t sum = 0;
    for (size_t i = 0; i < plan->users.count; i++) {
        const harm suffered = harm_to(plan, &plan->users.items[i], dropped);
        if (suffered > plan->users.items[i].most)
            return -1;
        sum += (int64_t)suffered * plan->users.items[i].weight;
    }
    return sum;
}

static uint64_t saved_by(const planner *plan, target_bits dropped) {
    uint64_t bytes = 0;
    for (; dropped; dropped &= dropped - 1)
        bytes += plan->targets.items[__builtin_ctzll(dropped)].download_bytes;
    return bytes;
}

/* Drops what costs the least harm for each byte that is still needed, and then takes back what was not. */
static target_bits choose(const planner *plan, uint64_t excess) {
    target_bits order[MOST_TARGETS];
    size_t count = 0;
    target_bits dropped = 0;
    while (plan->targets.count <= MOST_TARGETS && saved_by(plan, dropped) < excess) {
        const int64_t so_far = harm_of(plan, dropped);
        target_bits best = 0;
        double best_price = 0;
        for (size_t i = 0; i < plan->targets.count; i++) {
            const target_bits bit = (target_bits)1 << i;
            const uint64_t gain = KF_MIN(saved_by(plan, bit), excess - saved_by(plan, dropped));
            const int64_t with_it = gain && !(dropped & bit) ? harm_of(plan, dropped | bit) : -1;
            const double price = with_it < 0 ? 0 : (double)(with_it - so_far + 1) / (double)gain;
            if (with_it >= 0 && (!best || price < best_price)) {
                best = bit;
                best_price = price;
            }
        }
        if (!best)
            return dropped;
        dropped |= order[count++] = best;
    }
    while (count--)
        if (saved_by(plan, dropped & ~order[count]) >= excess)
            dropped &= ~order[count];
    return dropped;
}

static void describe(kf_pool *pool, const planner *plan, target_bits dropped, kf_excess *excess) {
    excess->bytes_after = excess->download->bytes - KF_MIN(saved_by(plan, dropped), excess->download->bytes);
    excess->may_recompress = plan->zstd_bytes < plan->stored_bytes / 2;
    for (size_t i = 0; i < plan->targets.count; i++)
        if (i < MOST_TARGETS && dropped >> i & 1)
            KF_APPEND(pool, excess->dropped, plan->targets.items[i]);
        else
            KF_APPEND(pool, excess->kept, plan->targets.items[i]);
    for (size_t i = 0; i < plan->users.count; i++) {
        const user *gpu = &plan->users.items[i];
        const harm suffered = harm_to(plan, gpu, dropped);
        if (i + 1 == plan->users.count)
            excess->loses_future_gpus = suffered == LOST;
        else if (suffered >= NEEDS_JIT)
            kf_setups_add(pool, suffered == LOST ? &excess->lost : &excess->need_jit, gpu->setup);
    }
}

static kf_excess plan_for(kf_pool *pool, const kf_survey *survey, const kf_download *download,
                          uint64_t limit) {
    planner plan = {0};
    kf_map seen = {0};
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t t = 0;
             survey->files.items[i].download == download && t < survey->files.items[i].targets.count; t++)
            kf_target_set_add(&plan.targets, survey->files.items[i].targets.items[t]);
    for (size_t i = 0; i < survey->files.count; i++)
        if (survey->files.items[i].download == download)
            add_modules(pool, &plan, &seen, &survey->files.items[i].contents);
    add_users(pool, &plan, survey);
    kf_excess excess = {.download = download};
    /* The savings are estimates, so a tenth more is sought where there is that much to drop. */
    const uint64_t needed = download->bytes - limit;
    const uint64_t wanted = needed + needed / 10;
    const target_bits with_margin = choose(&plan, wanted);
    describe(pool, &plan, saved_by(&plan, with_margin) >= wanted ? with_margin : choose(&plan, needed),
             &excess);
    free(plan.targets.items);
    return excess;
}

kf_size_check kf_check_size(kf_pool *pool, const kf_survey *survey, uint64_t limit) {
    kf_size_check check = {.limit = limit};
    for (size_t i = 0; i < survey->downloads.count; i++)
        if (survey->downloads.items[i]->bytes > limit)
            KF_APPEND(pool, check.excesses, plan_for(pool, survey, survey->downloads.items[i], limit));
    return check;
}
