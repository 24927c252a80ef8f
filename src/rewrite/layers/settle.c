/* Decides what depends on more than one file of a stack of layers: which loose code goes, and what the
 * installers' lists say. What a view does not show keeps what an earlier, smaller view decided. */
#include "rewrite/layers/view.h"

#include <stdlib.h>
#include <string.h>

typedef KF_ARRAY(kf_view_node *) nodes;
typedef KF_ARRAY(kf_layer_entry *) entries;

/* dpkg's lines are "MD5  PATH". */
static kf_words paths_in(kf_pool *pool, const kf_layer_file *list) {
    const char *text = kf_text_string(&list->text);
    const kf_conda_lines lines = kf_conda_list_read(pool, list->list == KF_LIST_CONDA ? text : "");
    kf_words paths = {0};
    for (size_t i = 0; i < lines.count; i++)
        KF_APPEND(pool, paths, lines.items[i].path);
    if (list->list == KF_LIST_CONDA_NAMES || list->list == KF_LIST_DPKG)
        paths = kf_pool_split(pool, text, "\r\n");
    for (kf_record_line line; list->list == KF_LIST_RECORD && kf_record_next(pool, &text, &line);)
        KF_APPEND(pool, paths, line.path);
    for (size_t i = 0; list->list == KF_LIST_DPKG && i < paths.count; i++) {
        paths.items[i] += strcspn(paths.items[i], " ");
        paths.items[i] += strspn(paths.items[i], " ");
    }
    return paths;
}

/* NULL where the list's name does not tell. */
static const char *package_of(kf_pool *pool, const kf_layer_entry *list) {
    const char *name = kf_file_name(list->header.name);
    if (list->file->list == KF_LIST_RECORD)
        return kf_record_package(pool, kf_member_name(list->header.name));
    if (list->file->list == KF_LIST_DPKG)
        return kf_pool_copy(pool, name, KF_MIN(strcspn(name, ":"), strlen(name) - strlen(".md5sums")));
    return kf_conda_package(pool, name);
}

/* Each kind of list but dpkg's counts from the folder above its own. */
static void follow_list(kf_layer_view *view, kf_view_node *node) {
    kf_layer_file *list = node->entry->file;
    kf_pool *kept = &node->entry->layer->pool;
    kf_pool scratch = {0};
    kf_view_node *base = kf_view_find(view, node->parent, list->list == KF_LIST_DPKG ? "/" : "..");
    const char *package = package_of(kept, node->entry);
    const kf_words paths = paths_in(&scratch, list);
    for (size_t i = 0; i < paths.count; i++) {
        const kf_view_node *found = kf_view_find(view, base, paths.items[i]);
        kf_layer_entry *entry = found ? found->entry : NULL;
        if (!entry || entry == node->entry)
            continue;
        if (package && (!entry->package || list->list == KF_LIST_DPKG))
            entry->package = package;
        entry->is_dpkgs |= list->list == KF_LIST_DPKG;
        if (list->list != KF_LIST_DPKG && (entry->file || kf_map_get(&list->listed, paths.items[i])))
            *kf_map_at(kept, &list->listed, kf_pool_string(kept, paths.items[i])) = entry->file;
    }
    kf_pool_free(&scratch);
}

static const char *path_of(kf_pool *pool, const kf_view_node *node) {
    const char *path = node->name;
    while ((node = node->parent)->parent)
        path = kf_pool_join(pool, node->name, path);
    return path;
}

static void find_unused_code(const kf_rewriter *rewriter, const nodes *loose) {
    kf_pool pool = {0};
    KF_ARRAY(kf_change *) trials = {0};
    for (size_t i = 0; i < loose->count; i++) {
        const kf_change *real = &loose->items[i]->entry->file->change;
        kf_change *trial = kf_pool_allocate(&pool, sizeof *trial);
        *trial = (kf_change){path_of(&pool, loose->items[i]),
                             .bytes_before = real->bytes_before,
                             .nothing_loads = real->nothing_loads,
                             .is_for_other_gpus = real->is_for_other_gpus,
                             .is_loose_code = true,
                             .target = real->target};
        KF_APPEND(&pool, trials, trial);
    }
    kf_remove_unused_code_files(rewriter, trials.items, trials.count);
    for (size_t i = 0; i < trials.count; i++)
        loose->items[i]->entry->file->is_unused =
            trials.items[i]->fate == KF_FATE_REMOVED || trials.items[i]->sums.deep_bytes;
    kf_pool_free(&pool);
}

/* A file stays if a link would break without it, or an older one would show in its place. */
static void decide_removal(kf_layer_entry *entry) {
    kf_layer_file *file = entry->file;
    const kf_layer_entry *below = entry->covers;
    file->is_unused &=
        !entry->is_linked_to && (!below || (below != entry && below->file && below->file->is_unused));
    const bool goes = file->is_unused && entry->layer->whole->rewriter->options->deep;
    entry->layer->is_stale |= goes != file->is_removed;
    file->is_removed = goes;
}

static const char *without_lines(kf_pool *pool, const char *text, const kf_map *edits) {
    kf_text kept = {0};
    for (size_t size; *text; text += size) {
        const kf_digest *digest = kf_map_get(edits, kf_pool_copy(pool, text, strcspn(text, "\r\n")));
        size = strcspn(text, "\n");
        size += text[size] == '\n';
        if (!digest || *digest->hex)
            kf_text_add_bytes(&kept, text, size);
    }
    return kf_pool_take(pool, &kept);
}

static const char *edited_text(kf_pool *pool, const kf_layer_file *list) {
    static kf_digest removed;
    const char *text = kf_text_string(&list->text);
    const kf_words paths =
        list->listed.count && strlen(text) == list->text.size ? paths_in(pool, list) : (kf_words){0};
    kf_map edits = {0};
    for (size_t i = 0; i < paths.count; i++) {
        kf_layer_file *file = kf_map_get(&list->listed, paths.items[i]);
        if (file && (file->is_removed || file->edited || file->change.fate == KF_FATE_REWRITTEN))
            *kf_map_at(pool, &edits, paths.items[i]) = file->is_removed ? &removed : &file->digest;
    }
    if (!edits.count)
        return text;
    return (list->list == KF_LIST_RECORD  ? kf_record_edited
            : list->list == KF_LIST_CONDA ? kf_conda_list_edited
                                          : without_lines)(pool, text, &edits);
}

static void edit_list(kf_layer_entry *entry) {
    kf_layer_file *list = entry->file;
    kf_pool scratch = {0};
    const char *original = kf_text_string(&list->text);
    const char *text = edited_text(&scratch, list);
    if (strcmp(text, list->edited ? list->edited : original) != 0) {
        const kf_source bytes = kf_source_of_memory(text, strlen(text));
        kf_digest_of(kf_range_of(&bytes), &list->digest, NULL);
        list->edited = strcmp(text, original) != 0 ? kf_pool_string(&entry->layer->pool, text) : NULL;
        entry->layer->is_stale = true;
    }
    kf_pool_free(&scratch);
}

static size_t depth_of(const char *name) {
    size_t depth = 0;
    for (name = kf_member_name(name); *name; name++)
        depth += *name == '/';
    return depth;
}

/* The RECORD of a package that another vendors lies deeper, and is listed in the other's. */
static int compare_lists(const void *left, const void *right) {
    const kf_layer_entry *a = *(kf_layer_entry *const *)left;
    const kf_layer_entry *b = *(kf_layer_entry *const *)right;
    if (a->file->list != b->file->list)
        return a->file->list < b->file->list ? -1 : 1;
    const size_t depths[] = {depth_of(a->header.name), depth_of(b->header.name)};
    return depths[0] != depths[1] ? (depths[0] > depths[1] ? -1 : 1) : strcmp(a->header.name, b->header.name);
}

static void look_at_view(kf_layer_view *view, const kf_rewriter *rewriter, bool is_whole) {
    nodes loose = {0};
    for (size_t i = 0; i < view->nodes.count; i++) {
        kf_view_node *node = view->nodes.items[i];
        kf_layer_entry *entry = node->entry;
        if (!kf_view_shows(node))
            continue;
        entry->is_visible |= is_whole;
        const kf_view_node *target =
            entry->header.kind == KF_TAR_SYMBOLIC_LINK ? kf_view_find(view, node->parent, node->name) : NULL;
        if (target && target->entry)
            target->entry->is_linked_to = true;
        if (entry->file && entry->file->list)
            follow_list(view, node);
        if (entry->file && entry->file->change.is_loose_code)
            KF_APPEND(&view->pool, loose, node);
    }
    find_unused_code(rewriter, &loose);
}

void kf_settle_layers(kf_tar_layer *const *layers, size_t count, bool is_whole) {
    kf_layer_view view = {0};
    entries lists = {0};
    for (size_t l = 0; l < count; l++)
        kf_view_add_layer(&view, layers[l]);
    if (count)
        look_at_view(&view, layers[0]->whole->rewriter, is_whole);
    for (size_t l = 0; l < count; l++)
        for (size_t i = 0; i < layers[l]->files.count; i++) {
            kf_layer_entry *entry = layers[l]->files.items[i];
            decide_removal(entry);
            if (entry->file->list)
                KF_APPEND(&view.pool, lists, entry);
        }
    if (lists.count)
        qsort((void *)lists.items, lists.count, sizeof(kf_layer_entry *), compare_lists);
    for (size_t i = 0; i < lists.count; i++)
        edit_list(lists.items[i]);
    kf_pool_free(&view.pool);
}
