/* Decides what depends on more than one file of a stack of layers: which loose code goes, and what the
 * installers' lists say. What a stack hides keeps what was decided when its layer stood alone. */
#include "rewrite/layers/layer.h"

#include <stdlib.h>
#include <string.h>

typedef KF_ARRAY(kf_layer_entry *) entries;

static kf_layer_entry *entry_of(kf_node node) {
    const kf_entry *file = kf_stack_file(node);
    return file ? file->note : NULL;
}

static bool is_loose_code(const kf_layer_entry *entry) {
    return entry->file && entry->file->change.is_loose_code;
}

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
static void follow_list(const kf_tree *tree, const char *path, const kf_layer_entry *own) {
    kf_layer_file *list = own->file;
    kf_pool *kept = &own->layer->pool;
    kf_pool scratch = {0};
    const char *base =
        list->list == KF_LIST_DPKG ? "/" : kf_pool_folder(&scratch, kf_pool_folder(&scratch, path));
    const char *package = package_of(kept, own);
    const kf_words paths = paths_in(&scratch, list);
    for (size_t i = 0; i < paths.count; i++) {
        const char *listed =
            *paths.items[i] == '/' ? paths.items[i] : kf_pool_join(&scratch, base, paths.items[i]);
        kf_layer_entry *entry = entry_of(kf_tree_stat(tree, listed));
        if (!entry || entry == own)
            continue;
        if (package && (!entry->package || list->list == KF_LIST_DPKG))
            entry->package = package;
        entry->is_dpkgs |= list->list == KF_LIST_DPKG;
        if (list->list != KF_LIST_DPKG && (entry->file || kf_map_get(&list->listed, paths.items[i])))
            *kf_map_at(kept, &list->listed, kf_pool_string(kept, paths.items[i])) = entry->file;
    }
    kf_pool_free(&scratch);
}

static void find_unused_code(const kf_rewriter *rewriter, const kf_stacked_list *loose) {
    kf_pool pool = {0};
    KF_ARRAY(kf_change *) trials = {0};
    for (size_t i = 0; i < loose->count; i++) {
        const kf_layer_entry *entry = loose->items[i].file->note;
        const kf_change *real = &entry->file->change;
        kf_change *trial = kf_pool_allocate(&pool, sizeof *trial);
        *trial = (kf_change){loose->items[i].path,
                             .bytes_before = real->bytes_before,
                             .nothing_loads = real->nothing_loads,
                             .is_for_other_gpus = real->is_for_other_gpus,
                             .is_loose_code = true,
                             .target = real->target};
        KF_APPEND(&pool, trials, trial);
    }
    kf_remove_unused_code_files(rewriter, trials.items, trials.count);
    for (size_t i = 0; i < trials.count; i++) {
        const kf_layer_entry *entry = loose->items[i].file->note;
        entry->file->is_unused = trials.items[i]->fate == KF_FATE_REMOVED || trials.items[i]->sums.deep_bytes;
    }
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

static void look_at_stack(kf_pool *pool, const kf_stack *stack, const kf_rewriter *rewriter, bool is_whole) {
    const kf_tree *tree = kf_stack_tree(stack);
    const kf_stacked_list shown = kf_stack_list(pool, stack);
    kf_stacked_list loose = {0};
    for (const kf_stacked *each = shown.items; each < shown.items + shown.count; each++) {
        kf_layer_entry *entry = each->file->note;
        const char *path = kf_compose(pool, "/%s", each->path);
        kf_layer_entry *target = each->file->kind == KF_NODE_LINK ? entry_of(kf_tree_stat(tree, path)) : NULL;
        if (is_whole && !entry->path)
            entry->path = kf_pool_string(&entry->layer->pool, path);
        if (target)
            target->is_linked_to = true;
        if (entry->file && entry->file->list)
            follow_list(tree, path, entry);
        if (is_loose_code(entry))
            KF_APPEND(pool, loose, *each);
    }
    find_unused_code(rewriter, &loose);
}

static const char *from_root(kf_pool *pool, const char *name) {
    return kf_tidy_path((char *)kf_compose(pool, "/%s", name));
}

/* A hard link needs its target when it is unpacked, even if a later layer hides the link. */
static void note_hard_links(kf_pool *pool, const kf_tree *tree, const kf_tar_layer *layer) {
    for (size_t i = 0; i < layer->entries.count; i++) {
        const kf_tar_header *header = &layer->entries.items[i]->header;
        kf_layer_entry *target = header->kind == KF_TAR_HARD_LINK
                                     ? entry_of(kf_tree_stat_link(tree, from_root(pool, header->link)))
                                     : NULL;
        if (target)
            target->is_linked_to = true;
    }
}

/* A folder has no entry, so a file that replaces one stands in for it. */
static void note_what_is_covered(kf_pool *pool, const kf_tree *below, const kf_tar_layer *layer) {
    kf_map earlier = {0};
    for (size_t i = 0; i < layer->entries.count; i++) {
        kf_layer_entry *entry = layer->entries.items[i];
        void **last = kf_map_at(pool, &earlier, kf_member_name(entry->header.name));
        const kf_node old = is_loose_code(entry)
                                ? kf_tree_stat_link(below, from_root(pool, entry->header.name))
                                : (kf_node){0};
        if (*last || old.kind >= KF_NODE_FILE)
            entry->covers = *last ? *last : entry_of(old) ? entry_of(old) : entry;
        *last = entry;
    }
}

static kf_status settle(kf_pool *pool, kf_tar_layer *const *layers, size_t count, bool is_whole,
                        kf_error *error) {
    kf_stack *stack = kf_stack_new(pool, "", NULL);
    for (size_t l = 0; l < count; l++) {
        note_what_is_covered(pool, kf_stack_tree(stack), layers[l]);
        note_hard_links(pool, kf_stack_tree(stack), layers[l]);
        KF_TRY(kf_stack_add(stack, &layers[l]->listed, error));
        note_hard_links(pool, kf_stack_tree(stack), layers[l]);
    }
    if (count)
        look_at_stack(pool, stack, layers[0]->whole->rewriter, is_whole);
    entries lists = {0};
    for (size_t l = 0; l < count; l++)
        for (size_t i = 0; i < layers[l]->files.count; i++) {
            kf_layer_entry *entry = layers[l]->files.items[i];
            decide_removal(entry);
            if (entry->file->list)
                KF_APPEND(pool, lists, entry);
        }
    if (lists.count)
        qsort((void *)lists.items, lists.count, sizeof(kf_layer_entry *), compare_lists);
    for (size_t i = 0; i < lists.count; i++)
        edit_list(lists.items[i]);
    return KF_OK;
}

kf_status kf_settle_layers(kf_tar_layer *const *layers, size_t count, bool is_whole, kf_error *error) {
    kf_pool pool = {0};
    const kf_status status = settle(&pool, layers, count, is_whole, error);
    kf_pool_free(&pool);
    return status;
}
