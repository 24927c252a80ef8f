#include "report/flags.h"

static json_t *spelling_json(const kf_flags *flags, kf_tool tool) {
    kf_text text = {0};
    kf_text_add_flags(&text, tool, flags->targets.items, flags->targets.count, flags->ptx);
    json_t *value = json_string(kf_text_string(&text));
    kf_text_free(&text);
    return value;
}

static json_t *targets_json(const kf_flags *flags) {
    json_t *targets = json_array();
    char name[KF_TARGET_NAME_SIZE];
    kf_target target = {0};
    for (size_t i = 0; i < flags->targets.count; i++) {
        target = flags->targets.items[i];
        kf_json_append(targets, json_string(kf_target_name(target, name)));
    }
    target.kind = KF_CODE_PTX;
    if (flags->ptx)
        kf_json_append(targets, json_string(kf_target_name(target, name)));
    return targets;
}

static json_t *toolkits_json(kf_span toolkits) {
    if (!toolkits.oldest || kf_span_is_empty(toolkits))
        return json_null();
    return json_pack("{so so}", "oldest", kf_json_cuda(toolkits.oldest), "newest",
                     kf_json_cuda(toolkits.newest));
}

json_t *kf_flags_json(const kf_flags *flags, kf_tool tool) {
    json_t *spellings = json_object();
    json_t *notes = json_array();
    for (kf_tool each = KF_TOOL_NVCC; each < KF_TOOL_COUNT; each++)
        kf_json_set(spellings, kf_tool_name(each), spelling_json(flags, each));
    for (size_t i = 0; i < flags->notes.count; i++)
        kf_json_append(notes, kf_json_text(flags->notes.items[i]));
    json_t *root =
        json_pack("{si so so so so sb so}", "schema", KF_JSON_SCHEMA, "flags", spelling_json(flags, tool),
                  "for", spellings, "targets", targets_json(flags), "toolkits",
                  toolkits_json(flags->toolkits), "sufficient", flags->sufficient, "notes", notes);
    return root;
}
