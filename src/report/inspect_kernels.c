/* The text of `inspect --kernels`: each kernel once, the largest first, with a line for each image. With
 * --templates, a line for each template. */
#include "report/inspect.h"
#include "support/memory.h"
#include "survey/templates.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int compare_rows(const void *left, const void *right) {
    const kf_kernel_row *a = *(const kf_kernel_row *const *)left;
    const kf_kernel_row *b = *(const kf_kernel_row *const *)right;
    if (a->total == b->total)
        return (a > b) - (a < b);
    if (a->total->code_bytes != b->total->code_bytes)
        return a->total->code_bytes > b->total->code_bytes ? -1 : 1;
    return strcmp(a->total->name, b->total->name);
}

static void write_name(kf_text *out, const kf_kernel_total *total) {
    kf_text_add(out, "  ");
    kf_text_add_printable(out, total->readable ? total->readable : total->name);
    if (total->code_bytes) {
        kf_text_add(out, ": ");
        kf_text_add_size(out, total->code_bytes);
    }
    kf_text_add(out, "\n");
}

static const char *remark_on(const kf_kernel_row *row) {
    static const char *const remarks[] = {[KF_BODY_EMPTY] = "  stub: empty",
                                          [KF_BODY_PRINTS] = "  stub: only prints",
                                          [KF_BODY_TRAPS] = "  stub: traps",
                                          [KF_BODY_NEEDS_EXACT_TARGET] = "  stub: needs an 'a' target"};
    return row->is_stub ? remarks[row->kernel.body] : "";
}

static void write_row(kf_text *out, const kf_kernel_row *row) {
    const kf_kernel *kernel = &row->kernel;
    char name[KF_TARGET_NAME_SIZE];
    kf_target_name(row->target, name);
    if (!kernel->has_resources) {
        kf_text_add(out, "    %-47s %10" PRIu64 "%s\n", name, kernel->code_bytes, remark_on(row));
        return;
    }
    kf_text_add(out, "    %-20s %9" PRIu32 " %8" PRIu64, name, kernel->registers, kernel->shared_bytes);
    if (kernel->stack_bytes == UINT32_MAX)
        kf_text_add(out, "  unknown");
    else
        kf_text_add(out, " %8" PRIu32, kernel->stack_bytes);
    kf_text_add(out, " %10" PRIu64 "%s\n", kernel->code_bytes, remark_on(row));
}

static void write_no_kernels(kf_text *out, const kf_file *file) {
    kf_text_add(out, "\n  %s\n", file->kernel_totals.count ? "No kernel matches." : "It lists no kernels.");
}

void kf_write_kernels(kf_text *out, const kf_inspect_report *report, const kf_file *file) {
    const size_t count = file->kernels.count;
    const kf_kernel_row **rows = kf_allocated(calloc(count + 1, sizeof(kf_kernel_row *)));
    for (size_t i = 0; i < count; i++)
        rows[i] = &file->kernels.items[i];
    qsort(rows, count, sizeof(kf_kernel_row *), compare_rows);
    if (count)
        kf_text_add(out,
                    "\n  Kernels, the largest first, with their code over all targets:\n"
                    "    %-20s %9s %8s %8s %10s\n",
                    "target", "registers", "shared", "stack", "bytes");
    else
        write_no_kernels(out, file);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rows[i]->total != rows[i - 1]->total)
            write_name(out, rows[i]->total);
        write_row(out, rows[i]);
        if (!report->flush(out))
            break;
    }
    free(rows);
    if (file->unlisted_images)
        kf_text_add(out, "  Images whose kernels cannot be listed, such as LTO IR: %zu.\n",
                    file->unlisted_images);
}

void kf_write_templates(kf_text *out, const kf_inspect_report *report, const kf_file *file) {
    enum { TEMPLATES_SHOWN = 20 };
    kf_pool scratch = {0};
    const kf_templates templates = kf_templates_of(&scratch, file);
    const size_t shown = report->verbose ? templates.count : KF_MIN(templates.count, TEMPLATES_SHOWN);
    uint64_t whole = 0;
    for (size_t i = 0; i < templates.count; i++)
        whole += templates.items[i]->code_bytes;
    if (templates.count)
        kf_text_add(out, "\n %12s %5s %8s  %s\n", "code", "share", "kernels", "template");
    else
        write_no_kernels(out, file);
    for (size_t i = 0; i < shown; i++) {
        kf_text_add_size_column(out, templates.items[i]->code_bytes);
        kf_text_add_share_column(out, templates.items[i]->code_bytes, whole);
        kf_text_add(out, " %8zu  ", templates.items[i]->kernels);
        kf_text_add_printable(out, templates.items[i]->name);
        kf_text_add(out, "\n");
    }
    if (templates.count > shown)
        kf_text_add(out, "  and %zu smaller ones; --verbose lists them.\n", templates.count - shown);
    kf_pool_free(&scratch);
}
