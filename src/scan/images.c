#include "scan/images.h"

#include "archive/archive.h"
#include "image/container.h"
#include "image/references.h"

/* Where the findings of an entry start in its layer's lists. They end where the next entry's start. */
typedef struct share {
    size_t file, record, alias;
    struct share *next;
    const char *path; /* that the entry's file has in the image at hand */
} share;

void kf_scanned_layer_turn_to(kf_scanned_layer *layer, kf_entry *entry) {
    const kf_harvest *found = &layer->findings;
    share *last = layer->layer.note;
    share *own = layer->layer.note = kf_pool_allocate(&layer->layer.pool, sizeof *own);
    *own = (share){found->files.count, found->records.count, .alias = found->aliases.count};
    if (last)
        last->next = own;
    if (entry)
        entry->note = own;
}

static kf_scanned_layer *add_layer(kf_image_scan *scan, const char *name, const kf_stored *file) {
    kf_scanned_layer *layer = kf_pool_allocate(&scan->pool, sizeof *layer);
    *layer = (kf_scanned_layer){.findings = KF_EMPTY_HARVEST(scan->at->findings->setup_count),
                                .name = kf_pool_string(&scan->pool, name),
                                .file = file};
    KF_APPEND(&scan->pool, scan->layers, layer);
    return layer;
}

typedef struct visiting {
    const kf_scan_context *around;
    kf_scan_context inside;
    kf_visit_function *visit;
} visiting;

static kf_status visit_stream(void *context, kf_stream *stream, kf_error *error) {
    const visiting *in = context;
    const kf_status status = kf_visit_metered(in->around, in->inside, stream, in->visit, error);
    if (in->inside.layer)
        kf_scanned_layer_turn_to(in->inside.layer, NULL);
    return status;
}

static kf_scan_context context_of(kf_pool *pool, const kf_scan_context *around, kf_scanned_layer *layer) {
    kf_scan_context inside = *around;
    inside.path = kf_pool_join(pool, around->path, layer->name);
    inside.depth++;
    inside.named = inside.may_be_linked = inside.has_no_checksum = false;
    inside.in_package = around->matters;
    inside.library = NULL;
    inside.rest = NULL;
    inside.layer = layer;
    inside.findings = &layer->findings;
    return inside;
}

kf_status kf_image_scan_take(kf_image_scan *scan, const kf_member *member, kf_error *error) {
    scan->store = scan->store ? scan->store : kf_store_new(&scan->pool);
    kf_stored *file = kf_store_add(scan->store, member);
    if (!member->data)
        return KF_OK;
    KF_TRY(kf_stream_peek(member->data, error));
    if (KF_STARTS_WITH(member->data, "{") || KF_STARTS_WITH(member->data, "["))
        return file->is_at_hand ? KF_OK : kf_store_keep(scan->store, file, member->data, error);
    kf_scanned_layer *layer = file->note = add_layer(scan, kf_member_name(member->name), file);
    if (file->is_at_hand)
        return KF_OK;
    const kf_archive_format *format = kf_archive_format_of(member->data);
    layer->is_compressed = format && format->kind == KF_ARCHIVE_COMPRESSED;
    layer->has_passed = true;
    kf_hashing hashing;
    kf_hashing_start(&hashing, member->data);
    visiting visit = {scan->at, context_of(&scan->pool, scan->at, layer), scan->visit};
    KF_TRY(kf_relay(&hashing.stream, scan->at->scanner->handler.forks ? 0 : 2, visit_stream, &visit, error));
    return kf_hashing_finish(&hashing, &layer->sum, error);
}

/* The blobs of a layout or a registry are inside no file, so each has its own limit on unpacking. */
static kf_status read_layer(const kf_image_scan *scan, kf_scanned_layer *layer, visiting *visit,
                            kf_error *error) {
    const kf_stream packed = {.range.size = kf_blob_size(scan->store, layer->blob)};
    kf_expansion own = {.packed = &packed};
    kf_scan_context around = *scan->at;
    around.expansion = visit->inside.expansion = around.expansion ? around.expansion : &own;
    visit->around = &around;
    const kf_layer_reader reader = {visit_stream, visit, .is_alone = around.scanner->handler.forks};
    return kf_layer_read(scan->store, layer->blob, &reader, error);
}

/* A blob that no manifest names is left over from another image, but any other member is a file. */
static bool is_ordinary(const kf_image_scan *scan, const kf_scanned_layer *layer) {
    return !scan->store->manifests.count ||
           (!layer->blob && !kf_list_matches("*/* sha256:* *.json", layer->name) &&
            strspn(layer->name, "0123456789abcdef") < (size_t)2 * KF_SHA256_SIZE);
}

static kf_status read_part(void *context, size_t index, kf_error *error) {
    const kf_image_scan *scan = context;
    kf_scanned_layer *layer = scan->layers.items[index];
    visiting visit = {scan->at, context_of(&layer->layer.pool, scan->at, layer), scan->visit};
    kf_error cause = {0};
    if (layer->blob) {
        cause.status = layer->has_passed
                           ? kf_blob_verify(layer->blob, &layer->sum, layer->is_compressed, &cause)
                           : read_layer(scan, layer, &visit, &cause);
    } else if (!layer->has_passed && is_ordinary(scan, layer)) {
        kf_stream stream = kf_stream_of_range(kf_range_of(&layer->file->bytes));
        visit.inside.layer = NULL;
        visit.inside.may_be_linked = true;
        return visit_stream(&visit, &stream, error);
    }
    layer->is_unreadable |= cause.status == KF_ERROR_UNSUPPORTED;
    if (cause.status != KF_OK && !layer->is_unreadable)
        kf_scan_report(&visit.inside, cause.message);
    return KF_OK;
}

/* NULL for one that the store lacks. */
static kf_scanned_layer *layer_of(kf_image_scan *scan, kf_map *fetched, const kf_blob *blob) {
    kf_stored *file = kf_store_find(scan->store, blob->name);
    if (!file && !scan->store->registry)
        return NULL;
    void **slot = file ? &file->note : kf_map_at(&scan->pool, fetched, blob->name);
    kf_scanned_layer *layer = *slot = *slot ? *slot : add_layer(scan, blob->name, file);
    layer->blob = blob;
    return layer;
}

typedef struct merging {
    const kf_scan_context *at;
    kf_pool *pool;
    bool keeps_layer; /* in paths, since several images may each have their own file of one name */
} merging;

static size_t layer_path_size(const merging *in, const kf_entry *entry) {
    return strlen(kf_pool_join(in->pool, in->at->path, ((const kf_scanned_layer *)entry->layer)->name));
}

/* A finding's path starts with the archive's, the layer's and the entry's names. */
static const char *renamed(const merging *in, const kf_entry *entry, const char *path, const char *name) {
    const size_t archive_size = strlen(kf_pool_join(in->pool, in->at->path, ""));
    const size_t prefix = layer_path_size(in, entry) + 1;
    const size_t replaced = KF_MIN(prefix + (name ? strlen(entry->name) : 0), strlen(path));
    return kf_compose(in->pool, "%.*s%s%s", (int)(in->keeps_layer ? prefix : archive_size), path,
                      name ? name : "", path + replaced);
}

static void move_files(const merging *in, const kf_entry *entry, const char *name) {
    kf_harvest *from = &((kf_scanned_layer *)entry->layer)->findings;
    const share *own = entry->note;
    for (size_t i = own->file; i < own->next->file; i++) {
        kf_file *file = &from->files.items[i];
        if (!file->path || strlen(file->path) <= layer_path_size(in, entry))
            continue;
        file->path = renamed(in, entry, file->path, name);
        kf_harvest_add_file(in->at->findings, file);
    }
    for (size_t i = own->record; i < own->next->record; i++) {
        kf_record record = from->records.items[i];
        record.path = renamed(in, entry, record.path, name);
        kf_harvest_add_record(in->at->findings, record);
    }
}

static void move_aliases(const merging *in, kf_stacked name) {
    const kf_harvest *from = &((const kf_scanned_layer *)name.entry->layer)->findings;
    const share *own = name.entry->note;
    const char *file_path = ((const share *)name.file->note)->path;
    for (size_t i = own->alias; i < own->next->alias; i++) {
        kf_alias alias = from->aliases.items[i];
        alias.name = renamed(in, name.entry, alias.name, name.path);
        if (name.entry->is_hard_link)
            alias.target = kf_compose(in->pool, "%.*s%s", (int)(strlen(alias.name) - strlen(name.path)),
                                      alias.name, file_path);
        else
            alias.target = renamed(in, name.entry, alias.target, name.entry->link ? NULL : name.path);
        kf_harvest_add_alias(in->at->findings, alias);
    }
}

/* A file goes by its own name, or else by the first hard link that is left of it. */
static void merge(const merging *in, const kf_stack *stack) {
    const kf_stacked_list names = kf_stack_list(in->pool, stack);
    for (size_t i = names.count; i--;)
        ((share *)names.items[i].file->note)->path = names.items[i].path;
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i].entry == names.items[i].file)
            ((share *)names.items[i].file->note)->path = names.items[i].path;
    for (size_t i = 0; i < names.count; i++) {
        if (((const share *)names.items[i].file->note)->path == names.items[i].path)
            move_files(in, names.items[i].file, names.items[i].path);
        move_aliases(in, names.items[i]);
    }
}

static void stack_image(kf_image_scan *scan, kf_map *fetched, const kf_manifest *image) {
    kf_pool scratch = {0};
    kf_stack *stack = kf_stack_new(&scratch, "", NULL);
    kf_error cause = {0};
    for (size_t i = 0; i < image->layers.count; i++) {
        const char *name = image->layers.items[i].name;
        const kf_scanned_layer *layer = layer_of(scan, fetched, &image->layers.items[i]);
        if (!layer)
            kf_error_set(&cause, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its layer %s",
                         name);
        else if (layer->is_unreadable)
            kf_error_set(&cause, KF_ERROR_UNSUPPORTED,
                         "its layer %s is encrypted, or in no format that kernfit reads", name);
        else if (kf_stack_add(stack, &layer->layer, &cause) != KF_OK)
            break;
    }
    if (cause.status != KF_OK)
        kf_scan_report(scan->at, cause.message);
    merge(&(merging){scan->at, &scratch, scan->store->manifests.count > 1}, stack);
    kf_harvest_add_image(scan->at->findings, (kf_surveyed_image){scan->at->path, kf_manifest_processor(image),
                                                                 kf_manifest_variables(&scratch, image)});
    kf_pool_free(&scratch);
}

/* Damage to a layer itself always counts. */
static void move_rest(const kf_image_scan *scan, kf_scanned_layer *layer) {
    kf_harvest *from = &layer->findings;
    kf_harvest *into = scan->at->findings;
    const bool keeps_all = is_ordinary(scan, layer);
    const size_t own_size = strlen(kf_pool_join(&from->pool, scan->at->path, layer->name));
    for (size_t i = 0; i < from->files.count; i++)
        if (from->files.items[i].path &&
            (keeps_all || (layer->blob && strlen(from->files.items[i].path) <= own_size)))
            kf_harvest_add_file(into, &from->files.items[i]);
    for (size_t i = 0; keeps_all && i < from->records.count; i++)
        kf_harvest_add_record(into, from->records.items[i]);
    for (size_t i = 0; keeps_all && i < from->aliases.count; i++)
        kf_harvest_add_alias(into, from->aliases.items[i]);
    for (size_t i = 0; keeps_all && i < from->images.count; i++)
        kf_harvest_add_image(into, from->images.items[i]);
}

/* Platforms that no machine in question has are not read. From a registry, a GPU whose machine is not known
 * gets this machine's. */
static kf_manifests images_to_read(kf_image_scan *scan) {
    const unsigned unknown = 1U << KF_HOST_UNKNOWN;
    unsigned wanted = scan->at->scanner->handler.processors;
    if (scan->store->registry && (!wanted || (wanted & unknown)))
        wanted = (wanted & ~unknown) | 1U << kf_this_host_processor();
    kf_manifests chosen = {0};
    for (size_t i = 0; !(wanted & unknown) && i < scan->store->manifests.count; i++)
        if (wanted >> kf_manifest_processor(scan->store->manifests.items[i]) & 1)
            KF_APPEND(&scan->pool, chosen, scan->store->manifests.items[i]);
    return chosen.count ? chosen : scan->store->manifests;
}

static kf_status read_and_merge(kf_image_scan *scan, kf_error *error) {
    const kf_manifests images = images_to_read(scan);
    kf_map fetched = {0};
    for (size_t i = 0; i < images.count; i++)
        for (size_t l = 0; l < images.items[i]->layers.count; l++)
            layer_of(scan, &fetched, &images.items[i]->layers.items[l]);
    const kf_status status =
        kf_for_each(&scan->at->scanner->workers, scan->layers.count, read_part, scan, error);
    for (size_t i = 0; i < images.count; i++)
        stack_image(scan, &fetched, images.items[i]);
    for (size_t i = 0; i < scan->layers.count; i++)
        move_rest(scan, scan->layers.items[i]);
    return status;
}

kf_status kf_image_scan_finish(kf_image_scan *scan, kf_error *error) {
    kf_status status = KF_OK;
    if (scan->store && !scan->store->manifests.count)
        status = kf_store_list_images(scan->store, error);
    if (scan->store && status == KF_OK)
        status = read_and_merge(scan, error);
    for (size_t i = 0; i < scan->layers.count; i++) {
        kf_harvest_free(&scan->layers.items[i]->findings);
        kf_pool_free(&scan->layers.items[i]->layer.pool);
    }
    kf_store_close(scan->store);
    kf_pool_free(&scan->pool);
    return status;
}

static kf_status visit_piped(void *context, kf_stream *archive, kf_error *error) {
    visiting *in = context;
    kf_expansion expansion = {.packed = archive};
    in->inside.expansion = &expansion;
    KF_TRY(kf_stream_peek(archive, error));
    return archive->start_size ? in->visit(in->inside, archive, error)
                               : KF_FAIL(error, KF_ERROR_IO, "it is empty");
}

void kf_scan_image(kf_scan_context at, kf_visit_function *visit) {
    at.matters = true;
    kf_image_scan scan = {&at, .visit = visit};
    kf_error cause;
    const bool is_piped =
        kf_needs_tool(at.path) && kf_is_image_reference(at.path) && !kf_registry_open(&scan.pool, at.path);
    kf_status status =
        is_piped ? kf_reference_read_archive(at.path, visit_piped, &(visiting){&at, at, visit}, &cause)
                 : kf_store_open(&scan.pool, at.path, &scan.store, &cause);
    const kf_status merged = kf_image_scan_finish(&scan, status == KF_OK ? &cause : NULL);
    if (status != KF_OK || merged != KF_OK)
        kf_scan_report(&at, cause.message);
}
