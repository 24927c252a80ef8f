/* The report of `check --max-size`. */
#include "report/check.h"

#include "report/survey.h"

static kf_words names_of_targets(kf_pool *pool, const kf_target_set *targets) {
    kf_words names = {0};
    char name[KF_TARGET_NAME_SIZE];
    for (size_t i = 0; i < targets->count; i++)
        KF_APPEND(pool, names, kf_pool_string(pool, kf_target_name(targets->items[i].target, name)));
    return names;
}

static kf_words names_of_gpus(kf_pool *pool, const kf_setups *gpus, bool with_future) {
    kf_words names = {0};
    char name[KF_TARGET_NAME_SIZE];
    for (size_t i = 0; i < gpus->count; i++)
        KF_APPEND(pool, names, kf_pool_string(pool, kf_gpu_capability(&gpus->items[i].gpu, name)));
    if (with_future)
        KF_APPEND(pool, names, "future ones");
    return names;
}

static void add_slim_command(kf_text *out, const kf_excess *excess) {
    kf_text_add(out, "kernfit slim ");
    kf_text_add_shell_path(out, excess->download->path);
}

static void write_plan(kf_pool *pool, kf_text *out, const kf_excess *excess) {
    const kf_words dropped = names_of_targets(pool, &excess->dropped);
    const kf_words kept = names_of_targets(pool, &excess->kept);
    const kf_words lost = names_of_gpus(pool, &excess->lost, excess->loses_future_gpus);
    const kf_words need_jit = names_of_gpus(pool, &excess->need_jit, false);
    kf_text_add(out, "  Fix: build without %s, which leaves about ", kf_pool_list(pool, &dropped, SIZE_MAX));
    kf_text_add_size(out, excess->bytes_after);
    kf_text_add(out, ".\n");
    if (lost.count)
        kf_text_add(out, "  GPUs that then lose kernels: %s.\n", kf_pool_list(pool, &lost, SIZE_MAX));
    if (need_jit.count)
        kf_text_add(out, "  GPUs that then need the JIT: %s.\n", kf_pool_list(pool, &need_jit, SIZE_MAX));
    if (!lost.count && !need_jit.count)
        kf_text_add(out, "  Every GPU still has code, though it may be for an older target.\n");
    if (!kept.count)
        return;
    kf_text_add(out, "  To do that without a build: ");
    add_slim_command(out, excess);
    for (size_t i = 0; i < kept.count; i++)
        kf_text_add(out, "%s%s", i ? "," : " --targets ", kept.items[i]);
    kf_text_add(out, " --output smaller/\n");
}

static void write_excess(kf_text *out, const kf_check_report *report, const kf_excess *excess) {
    const uint64_t limit = report->decision->size.limit;
    kf_pool scratch = {0};
    kf_text_add(out, ", which is ");
    kf_text_add_size(out, excess->download->bytes - limit);
    kf_text_add(out, " over the limit of ");
    kf_text_add_size(out, limit);
    kf_text_add(out, "\n");
    if (excess->bytes_after <= limit && (excess->kept.count || report->survey->setups.count)) {
        write_plan(&scratch, out, excess);
    } else if (excess->bytes_after > limit) {
        kf_text_add(out, "  No choice of targets is enough. Without all %s, about ",
                    report->survey->setups.count ? "that the GPUs named can spare" : "device code");
        kf_text_add_size(out, excess->bytes_after);
        kf_text_add(out, " is left.\n");
    } else {
        kf_text_add(out, "  Only dropping all of its device code would be enough.\n");
    }
    if (excess->may_recompress) {
        kf_text_add(out, "  Recompressing drops nothing. To see what it saves: ");
        add_slim_command(out, excess);
        kf_text_add(out, " --gpu all --compress --dry-run\n");
    }
    kf_pool_free(&scratch);
}

void kf_size_check_write_text(kf_text *out, const kf_check_report *report) {
    const kf_size_check *check = &report->decision->size;
    for (size_t i = 0, over = 0; i < report->survey->downloads.count; i++) {
        const kf_download *download = report->survey->downloads.items[i];
        kf_text_add_printable(out, download->path);
        kf_text_add(out, ": ");
        kf_text_add_size(out, download->bytes);
        if (download->bytes > check->limit) {
            write_excess(out, report, &check->excesses.items[over++]);
        } else {
            kf_text_add(out, ", within the limit of ");
            kf_text_add_size(out, check->limit);
            kf_text_add(out, "\n");
        }
    }
}

json_t *kf_size_check_json(const kf_size_check *check) {
    kf_pool scratch = {0};
    json_t *over = json_array();
    for (size_t i = 0; i < check->excesses.count; i++) {
        const kf_excess *excess = &check->excesses.items[i];
        const kf_words lists[] = {
            names_of_targets(&scratch, &excess->dropped), names_of_targets(&scratch, &excess->kept),
            names_of_gpus(&scratch, &excess->lost, false), names_of_gpus(&scratch, &excess->need_jit, false)};
        kf_json_append(
            over,
            json_pack("{so sI sI sb so so so so sb}", "path", kf_json_text(excess->download->path), "bytes",
                      (json_int_t)excess->download->bytes, "bytes_after", (json_int_t)excess->bytes_after,
                      "fits_after", excess->bytes_after <= check->limit, "drop", kf_json_words(&lists[0]),
                      "keep", kf_json_words(&lists[1]), "lost_gpus", kf_json_words(&lists[2]), "jit_gpus",
                      kf_json_words(&lists[3]), "loses_future_gpus", excess->loses_future_gpus));
    }
    kf_pool_free(&scratch);
    return json_pack("{sI so}", "limit", (json_int_t)check->limit, "over", over);
}
