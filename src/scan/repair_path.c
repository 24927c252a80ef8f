#include "scan/judging.h"

#include "base/pattern.h"

#include <string.h>

/* Shortens the path to the part that is a file on disk, or to nothing. */
static void find_file(kf_text *file) {
    kf_node node = {0};
    while (file->size && (node = kf_tree_stat(&kf_this_machine, file->data)).problem) {
        const char *slash = strrchr(file->data, '/');
        file->size = slash ? (size_t)(slash - file->data) : 0;
        file->data[file->size] = '\0';
    }
    if (file->size && node.kind != KF_NODE_FILE)
        file->size = 0;
}

void kf_text_add_repair_path(kf_text *text, const kf_inputs *inputs, const char *path) {
    kf_text file = {0};
    kf_text_add_printable(&file, path);
    /* A name that cannot be shown as it is cannot be typed either. */
    if (strcmp(kf_text_string(&file), path) == 0)
        find_file(&file);
    else
        file.size = 0;
    const bool is_reached = file.size && (!path[file.size] || kf_pattern_matches("*.whl", file.data) ||
                                          kf_pattern_matches("*.a", file.data));
    size_t size = file.size;
    for (size_t i = 0; is_reached && i < inputs->paths.count; i++) {
        const char *named = inputs->paths.items[i];
        const size_t length = strlen(named);
        if (length > 1 && length < size && strncmp(path, named, length) == 0 &&
            (path[length] == '/' || path[length - 1] == '/') && !strstr(path + length, "../"))
            size = length;
    }
    if (is_reached)
        kf_text_add(text, "%s%.*s", *path == '-' ? "./" : "", (int)size, path);
    kf_text_free(&file);
}
