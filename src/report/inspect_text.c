#include "report/inspect.h"

#include "formats/identify.h"
#include "report/survey.h"
#include "target/versions.h"

#include <inttypes.h>

enum { FILES_IN_FULL = 3 };

static void write_origin(kf_text *out, const kf_file *file) {
    const kf_binary_info *info = &file->contents.info;
    if (info->toolkit)
        kf_text_add(out, "  Built with CUDA " KF_CUDA_FORMAT ".\n", KF_CUDA_PARTS(info->toolkit));
    if (info->runtime_linkage != KF_LINKAGE_NONE) {
        kf_text_add(out, "  It links the CUDA ");
        if (info->runtime >= KF_CUDA_MINOR_COMPATIBLE)
            kf_text_add(out, "%d ", info->runtime / 1000);
        else if (info->runtime)
            kf_text_add(out, KF_CUDA_FORMAT " ", KF_CUDA_PARTS(info->runtime));
        kf_text_add(out, "runtime %s.\n",
                    info->runtime_linkage == KF_LINKAGE_STATIC ? "statically" : "dynamically");
    }
    if (!file->drivers.oldest)
        return;
    kf_text_add(out, "  Oldest driver: ");
    kf_text_add_driver_branch(out, file->drivers.oldest);
    if (file->drivers.newest > file->drivers.oldest) {
        kf_text_add(out, "; for its PTX, ");
        kf_text_add_driver_branch(out, file->drivers.newest);
    }
    kf_text_add(out, ".\n");
}

static void write_images(kf_text *out, const kf_contents *contents) {
    kf_text_add(out, "\n  %6s %5s %-22s %-5s %10s %10s %11s  %s\n", "module", "image", "target", "codec",
                "stored", "bytes", "offset", "where");
    for (size_t m = 0; m < contents->modules.count; m++) {
        const kf_module *module = &contents->modules.items[m];
        for (size_t i = 0; i < module->image_count; i++) {
            const kf_image *image = &kf_module_images(contents, module)[i];
            char name[KF_TARGET_NAME_SIZE];
            kf_text_add(out, "  %6zu %5zu %-22s %-5s %10" PRIu64 " %10" PRIu64 " %11" PRIu64 "  ", m, i,
                        kf_target_name(image->target, name), kf_compression_name(image->compression),
                        image->stored_size, image->size, image->offset);
            kf_text_add_printable(out, module->section ? module->section : kf_format_name(module->format));
            if (module->role != KF_ROLE_REGISTERED)
                kf_text_add(out, ", %s", kf_role_name(module->role));
            if (image->ptx_version)
                kf_text_add(out, ", PTX %d.%d", image->ptx_version / 10, image->ptx_version % 10);
            kf_text_add(out, "%s\n", image->debug ? ", debug" : "");
        }
    }
}

static void write_file(kf_text *out, const kf_inspect_report *report, const kf_file *file) {
    const kf_binary_info *info = &file->contents.info;
    kf_text_add_printable(out, file->path);
    kf_text_add(out, ": ");
    kf_text_add_count(out, info->module_count, "module");
    kf_text_add(out, ", ");
    kf_text_add_count(out, info->image_count, "image");
    kf_text_add(out, "\n");
    if (file->unregistered_modules)
        kf_text_add(out, "  Modules in data sections, which it loads itself: %zu.\n",
                    file->unregistered_modules);
    if (file->link_inputs)
        kf_text_add(out, "  Modules that are inputs of a device link: %zu.\n", file->link_inputs);
    write_origin(out, file);
    kf_write_target_table(out, &file->targets);
    if (report->images)
        write_images(out, &file->contents);
    if (report->kernels)
        kf_write_kernels(out, report, file);
    if (report->templates)
        kf_write_templates(out, report, file);
}

void kf_inspect_write_text(kf_text *out, const kf_inspect_report *report) {
    const kf_survey *survey = report->survey;
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        count += !survey->files.items[i].error;
    if (survey->files.count == 0)
        kf_write_no_device_code(out, survey);
    if (count > FILES_IN_FULL)
        kf_write_inspect_totals(out, survey);
    const bool in_full =
        count <= FILES_IN_FULL || report->verbose || report->images || report->kernels || report->templates;
    bool first = count <= FILES_IN_FULL;
    for (size_t i = 0; in_full && i < survey->files.count; i++) {
        if (survey->files.items[i].error)
            continue;
        kf_text_add(out, "%s", first ? "" : "\n");
        first = false;
        write_file(out, report, &survey->files.items[i]);
    }
    kf_write_survey_notes(out, report->style, survey);
}
