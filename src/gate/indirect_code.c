#include "gate/indirect_code.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "formats/identify.h"
#include "verdict/fit.h"

#include <stdio.h>

bool kf_is_only_lto(const kf_file *file) {
    for (size_t i = 0; i < file->targets.count; i++)
        if (file->targets.items[i].target.kind != KF_CODE_LTO)
            return false;
    const kf_binary_info *info = &file->contents.info;
    return file->targets.count && (!kf_is_host_format(info->format) ||
                                   file->unregistered_modules + file->link_inputs == info->module_count);
}

bool kf_is_only_text_ptx(const kf_file *file) {
    return file->text_modules == file->contents.info.module_count;
}

bool kf_awaits_link(const kf_file *file, size_t setup) {
    return file->link_inputs == file->contents.info.module_count ||
           file->results[setup]->reasons == KF_BIT(KF_REASON_NEEDS_LINK);
}

/* Only the names are compared, since a wheel with the archives is installed over the one with the binary. */
static bool names_archive(const char *patterns, const char *path) {
    for (const char *line = patterns; *line; line += *line == '\n') {
        char pattern[KF_MAX_MEMBER_NAME];
        const size_t size = strcspn(line, "\n");
        snprintf(pattern, sizeof pattern, "%.*s", (int)size, line);
        if (kf_pattern_matches(kf_file_name(pattern), kf_file_name(path)))
            return true;
        line += size;
    }
    return false;
}

bool kf_runs_from_kpack(const kf_survey *survey, const kf_file *file, size_t setup) {
    if (file->results[setup]->reasons != KF_BIT(KF_REASON_CODE_ELSEWHERE) || !file->contents.kpack.patterns)
        return false;
    for (const kf_file *other = survey->files.items; other < survey->files.items + survey->files.count;
         other++)
        if (other->results && other->contents.info.format == KF_FORMAT_KPACK &&
            kf_verdict_runs(other->results[setup]->verdict) &&
            names_archive(file->contents.kpack.patterns, other->path))
            return true;
    return false;
}
