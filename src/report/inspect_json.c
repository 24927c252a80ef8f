#include "report/inspect.h"

#include "formats/identify.h"
#include "formats/stub.h"
#include "report/check.h"
#include "report/survey.h"
#include "survey/templates.h"

const char *kf_compression_name(kf_compression compression) {
    static const char *const names[] = {"none", "lz4", "zstd", "other", "gzip"};
    return names[compression];
}

const char *kf_role_name(kf_role role) {
    static const char *const names[] = {
        [KF_ROLE_REGISTERED] = "registered",   [KF_ROLE_DEVICE_LINKED] = "device-linked",
        [KF_ROLE_LINK_INPUT] = "link-input",   [KF_ROLE_UNREGISTERED] = "unregistered",
        [KF_ROLE_MAYBE_LINKED] = "registered",
    };
    return names[role];
}

static json_t *target_json(kf_target target) {
    char name[KF_TARGET_NAME_SIZE];
    return json_string(kf_target_name(target, name));
}

static void add_targets(json_t *entry, const kf_target_set *targets) {
    json_t *images = json_object();
    json_t *bytes = json_object();
    for (size_t i = 0; i < targets->count; i++) {
        const kf_target_total *total = &targets->items[i];
        char name[KF_TARGET_NAME_SIZE];
        kf_target_name(total->target, name);
        kf_json_set(images, name, json_integer((json_int_t)total->images));
        kf_json_set(bytes, name,
                    json_pack("{sI sI sI}", "stored", (json_int_t)total->stored_bytes, "decompressed",
                              (json_int_t)total->bytes, "download", (json_int_t)total->download_bytes));
    }
    kf_json_set(entry, "targets", images);
    kf_json_set(entry, "bytes", bytes);
}

static json_t *runtime_json(const kf_binary_info *info) {
    if (info->runtime_linkage == KF_LINKAGE_NONE)
        return json_null();
    return json_pack("{ss so}", "linkage", info->runtime_linkage == KF_LINKAGE_STATIC ? "static" : "dynamic",
                     "cuda", kf_json_cuda(info->runtime));
}

static json_t *image_json(const kf_module *module, size_t module_index, const kf_image *image, size_t index) {
    json_t *ptx = image->ptx_version ? json_sprintf("%d.%d", image->ptx_version / 10, image->ptx_version % 10)
                                     : json_null();
    return json_pack("{sI sI so so ss ss sI sI sI so sb}", "module", (json_int_t)module_index, "image",
                     (json_int_t)index, "target", target_json(image->target), "section",
                     kf_json_text(module->section), "role", kf_role_name(module->role), "compression",
                     kf_compression_name(image->compression), "offset", (json_int_t)image->offset,
                     "stored_bytes", (json_int_t)image->stored_size, "bytes", (json_int_t)image->size,
                     "ptx_version", ptx, "debug", image->debug);
}

static json_t *images_json(const kf_contents *contents) {
    json_t *list = json_array();
    for (size_t m = 0; m < contents->modules.count; m++) {
        const kf_module *module = &contents->modules.items[m];
        for (size_t i = 0; i < module->image_count; i++)
            kf_json_append(list, image_json(module, m, &kf_module_images(contents, module)[i], i));
    }
    return list;
}

static json_t *resource_json(const kf_kernel *kernel, uint64_t amount) {
    return kernel->has_resources && amount != UINT32_MAX ? json_integer((json_int_t)amount) : json_null();
}

static json_t *kernel_json(const kf_kernel_row *row) {
    const kf_kernel *kernel = &row->kernel;
    return json_pack(
        "{so so so sI so so so so so sI ss?}", "name", kf_json_text(kernel->name), "demangled",
        kf_json_text(row->total->readable ? row->total->readable : kernel->name), "target",
        target_json(row->target), "module", (json_int_t)row->module, "registers",
        resource_json(kernel, kernel->registers), "shared_bytes", resource_json(kernel, kernel->shared_bytes),
        "stack_bytes", resource_json(kernel, kernel->stack_bytes), "local_bytes",
        resource_json(kernel, kernel->local_bytes), "constant_bytes",
        resource_json(kernel, kernel->constant_bytes), "code_bytes", (json_int_t)kernel->code_bytes, "stub",
        row->is_stub ? kf_body_name(kernel->body) : NULL);
}

static json_t *templates_json(const kf_file *file) {
    kf_pool scratch = {0};
    const kf_templates templates = kf_templates_of(&scratch, file);
    json_t *list = json_array();
    for (size_t i = 0; i < templates.count; i++)
        kf_json_append(list, json_pack("{so sI sI}", "name", kf_json_text(templates.items[i]->name),
                                       "kernels", (json_int_t)templates.items[i]->kernels, "code_bytes",
                                       (json_int_t)templates.items[i]->code_bytes));
    kf_pool_free(&scratch);
    return list;
}

static json_t *downloads_json(const kf_survey *survey) {
    json_t *list = json_array();
    for (size_t i = 0; i < survey->downloads.count; i++)
        kf_json_append(list, json_pack("{so sI}", "path", kf_json_text(survey->downloads.items[i]->path),
                                       "bytes", (json_int_t)survey->downloads.items[i]->bytes));
    return list;
}

static json_t *file_json(const kf_inspect_report *report, const kf_file *file) {
    const kf_binary_info *info = &file->contents.info;
    json_t *entry = json_pack("{so so ss sI sI so so so so}", "path", kf_json_text(file->path), "package",
                              kf_json_package(file), "format", kf_format_name(info->format), "modules",
                              (json_int_t)info->module_count, "images", (json_int_t)info->image_count,
                              "toolkit", kf_json_cuda(info->toolkit), "runtime", runtime_json(info),
                              "oldest_driver", kf_json_cuda(file->drivers.oldest), "oldest_driver_for_ptx",
                              kf_json_cuda(file->drivers.newest));
    add_targets(entry, &file->targets);
    kf_json_set(entry, "supports", kf_supports_json(report->survey, file));
    if (report->images)
        kf_json_set(entry, "image_list", images_json(&file->contents));
    if (report->templates)
        kf_json_set(entry, "templates", templates_json(file));
    if (report->kernels || report->templates)
        kf_json_set(entry, "unlisted_images", json_integer((json_int_t)file->unlisted_images));
    return entry;
}

/* One kernel a line, and never all of them in memory: they can take gigabytes. */
static void write_with_kernels(kf_text *out, const kf_inspect_report *report, json_t *root) {
    const kf_survey *survey = report->survey;
    kf_json_write_unclosed(out, root);
    kf_text_add(out, ",\"files\":[\n");
    for (size_t i = 0, written = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->error)
            continue;
        kf_text_add(out, "%s", written++ ? "," : "");
        kf_json_write_unclosed(out, file_json(report, file));
        kf_text_add(out, ",\"kernels\":[\n");
        for (size_t k = 0; k < file->kernels.count; k++) {
            kf_text_add(out, "%s", k ? "," : "");
            kf_json_write(out, kernel_json(&file->kernels.items[k]), true);
            if (!report->flush(out))
                break;
        }
        kf_text_add(out, "]}\n");
    }
    kf_text_add(out, "]}\n");
}

void kf_inspect_write_json(kf_text *out, const kf_inspect_report *report) {
    const kf_survey *survey = report->survey;
    json_t *root = json_pack("{si sb}", "schema", KF_JSON_SCHEMA, "covers_embedded_ptx", true);
    if (!report->kernels)
        kf_json_set(root, "files", json_array());
    for (size_t i = 0; !report->kernels && i < survey->files.count; i++)
        if (!survey->files.items[i].error)
            kf_json_append(json_object_get(root, "files"), file_json(report, &survey->files.items[i]));
    kf_json_set(root, "totals", kf_inspect_totals_json(survey));
    kf_json_set(root, "downloads", downloads_json(survey));
    if (report->growth)
        kf_json_set(root, "growth", kf_growth_json(report->growth));
    kf_json_add_survey(root, survey);
    if (report->kernels)
        write_with_kernels(out, report, root);
    else
        kf_json_write(out, root, false);
}
