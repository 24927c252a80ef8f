#include "image/container.h"

#include "archive/formats.h"
#include "base/limits.h"

#include <string.h>

#define USUAL_PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static kf_words words_in(kf_pool *pool, const json_t *array, kf_words words) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            KF_APPEND(pool, words, kf_pool_string(pool, json_string_value(json_array_get(array, i))));
    return words;
}

/* kf_variable takes the first of a name. */
static kf_words reversed(kf_pool *pool, kf_words words) {
    kf_words other = {0};
    for (size_t i = words.count; i--;)
        KF_APPEND(pool, other, words.items[i]);
    return other;
}

kf_words kf_manifest_variables(kf_pool *pool, const kf_manifest *image) {
    const json_t *config = json_object_get(image->configuration, "config");
    return reversed(pool, words_in(pool, json_object_get(config, "Env"), (kf_words){0}));
}

static void add_platform(kf_pool *pool, kf_containers *image, kf_container settings) {
    kf_container *container = memcpy(kf_pool_allocate(pool, sizeof settings), &settings, sizeof settings);
    ((kf_tree *)container->system.tree)->container = container;
    container->working_folder = settings.working_folder && *settings.working_folder
                                    ? kf_pool_string(pool, settings.working_folder)
                                    : "/";
    KF_APPEND(pool, container->system.variables, USUAL_PATH);
    KF_APPEND(pool, image->platforms, container);
}

/* NAME=value in enroot's file, and export NAME="${NAME:-"value"}" or export NAME="value" in Apptainer's. One
 * that needs a shell is left out. */
static void add_assignments(kf_pool *pool, const char *script, kf_words *variables) {
    const kf_words lines = kf_pool_split(pool, script, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        line += kf_list_matches("export?*", line) && line[strlen("export")] == ' ' ? strlen("export ") : 0;
        const size_t name_size = strcspn(line, "= #");
        if (line[name_size] != '=')
            continue;
        const char *value = line + name_size + 1;
        const bool has_default = kf_list_matches("\"${*:-*}\"", value);
        value = has_default ? strstr(value, ":-") + 2 : value;
        size_t size = strlen(value) - (has_default ? 2 : 0);
        const size_t quotes = size >= 2 && strchr("\"'", *value) && value[size - 1] == *value;
        value = kf_pool_copy(pool, value + quotes, size - 2 * quotes);
        if (!strpbrk(value, "$`"))
            KF_APPEND(pool, *variables, kf_compose(pool, "%.*s=%s", (int)name_size, line, value));
    }
}

static kf_words variables_in_files(kf_pool *pool, const kf_tree *tree) {
    kf_words files = kf_tree_glob(pool, tree, "/.singularity.d/env", "*.sh");
    if (!files.count)
        KF_APPEND(pool, files, "/etc/environment");
    kf_words variables = {0};
    for (size_t i = 0; i < files.count; i++)
        if (!kf_list_matches("*/99-*", files.items[i]))
            add_assignments(pool, kf_tree_peek(pool, tree, files.items[i], KF_MIB), &variables);
    return reversed(pool, variables);
}

static kf_status open_squashed(const kf_entry *file, kf_source *source, kf_error *error) {
    return kf_squashfs_open_file(file->layer->note, file->offset, source, error);
}

static kf_status add_squashed(void *layer, const kf_member *member, kf_error *error) {
    return kf_layer_add(layer, member, NULL, error);
}

static kf_status open_partition(void *context, const kf_member *part, kf_error *error) {
    kf_containers *image = context;
    if (image->squashfs || !kf_is_squashfs(part->data))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "it has several file systems; doctor reads a SIF file with one, and check reads any");
    return kf_squashfs_open(part->data->range, &image->squashfs, error);
}

static kf_status read_squashed(kf_pool *pool, const char *name, kf_containers *image, kf_error *error) {
    kf_stack *stack = kf_stack_new(pool, name, open_squashed);
    image->squashed.note = image->squashfs;
    KF_TRY(kf_squashfs_list(image->squashfs, &(kf_member_visitor){add_squashed, .context = &image->squashed},
                            error));
    KF_TRY(kf_stack_add(stack, &image->squashed, error));
    const kf_tree *tree = kf_stack_tree(stack);
    add_platform(pool, image,
                 (kf_container){{tree, .variables = variables_in_files(pool, tree)}, .serves = ~0U});
    return KF_OK;
}

/* `umoci unpack` writes rootfs, and the configuration for a runtime beside it. */
static bool open_bundle(kf_pool *pool, const char *folder, kf_containers *image) {
    const char *real = kf_tree_real_path(pool, &kf_this_machine, folder);
    const bool is_root = strcmp(kf_file_name(real), "rootfs") == 0;
    const char *root = is_root ? folder : kf_pool_join(pool, folder, "rootfs");
    json_t *config = NULL;
    if (kf_tree_stat(&kf_this_machine, root).kind == KF_NODE_FOLDER)
        kf_tree_read_json(&kf_this_machine, kf_pool_join(pool, root, "../config.json"), &config, NULL);
    const json_t *process = json_object_get(config, "ociVersion") ? json_object_get(config, "process") : NULL;
    if (process)
        add_platform(
            pool, image,
            (kf_container){
                {kf_tree_of_folder(pool, root),
                 .variables = reversed(pool, words_in(pool, json_object_get(process, "env"), (kf_words){0}))},
                words_in(pool, json_object_get(process, "args"), (kf_words){0}),
                json_string_value(json_object_get(process, "cwd")),
                ~0U});
    json_decref(config);
    return image->platforms.count;
}

static kf_status open_squashfs(const char *name, kf_containers *image, kf_error *error) {
    KF_TRY(kf_tree_open(&kf_this_machine, name, &image->file, error));
    kf_stream start = kf_stream_of_range(kf_range_of(&image->file));
    KF_TRY(kf_stream_peek(&start, error));
    if (kf_is_squashfs(&start))
        return kf_squashfs_open(start.range, &image->squashfs, error);
    return kf_is_sif(&start)
               ? kf_read_sif(&start, &(kf_member_visitor){open_partition, .context = image}, error)
               : KF_OK;
}

static kf_containers no_image(void) {
    return (kf_containers){.keeper = {.lock = PTHREAD_MUTEX_INITIALIZER, .file.descriptor = -1},
                           .file.descriptor = -1};
}

kf_status kf_containers_open(kf_pool *pool, const char *name, kf_containers *image, bool *is_image,
                             kf_error *error) {
    *image = no_image();
    const kf_node_kind kind = kf_tree_stat(&kf_this_machine, name).kind;
    if (kind == KF_NODE_FILE)
        KF_TRY(open_squashfs(name, image, error));
    if (kind == KF_NODE_FILE ? !image->squashfs : kf_is_image_reference(name) || kf_is_image_folder(name))
        KF_TRY(kf_store_open(pool, name, &image->keeper.store, error));
    *is_image = image->squashfs || (image->keeper.store && image->keeper.store->manifests.count) ||
                (kind == KF_NODE_FOLDER && open_bundle(pool, name, image));
    return KF_OK;
}

static bool is_for(const kf_manifest *manifest, kf_host_processor processor) {
    return kf_manifest_processor(manifest) == processor && strcmp(manifest->os, "windows") != 0;
}

/* A machine whose processor is not known is taken to be like this one. Where no platform fits, the first is
 * examined, and its files then show the mismatch. */
static kf_status choose(kf_pool *pool, const kf_manifests *all, kf_host_processor processor, size_t *chosen,
                        kf_error *error) {
    processor = processor ? processor : kf_this_host_processor();
    *chosen = 0;
    for (size_t i = all->count; i--;)
        *chosen = is_for(all->items[i], processor) ? i : *chosen;
    const kf_manifest *first = all->items[*chosen];
    kf_words names = {0};
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->items[i]->architecture, first->architecture) == 0 && all->items[i]->names.count)
            kf_pool_add_once(pool, &names, all->items[i]->names.items[0]);
    return names.count < 2
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_ARGUMENT,
                         "it holds several images, %s; name one as oci:PATH:NAME or docker-archive:PATH:NAME",
                         kf_pool_list(pool, &names, 4));
}

typedef struct reading {
    kf_containers *image;
    KF_ARRAY(const kf_blob *) blobs;
    kf_map places; /* 1 + the index of each name */
} reading;

static kf_status read_layer(void *context, size_t index, kf_error *error) {
    const reading *in = context;
    const kf_status status =
        kf_keep_layer(&in->image->keeper, in->blobs.items[index], &in->image->layers.items[index], error);
    if (status != KF_OK)
        kf_error_prefix(error, "its layer %s", in->blobs.items[index]->name);
    return status;
}

static kf_status stack_platform(kf_pool *pool, const char *name, const reading *in,
                                const kf_manifest *manifest, unsigned serves, kf_error *error) {
    kf_stack *stack = kf_stack_new(pool, name, kf_open_kept);
    for (size_t i = 0; i < manifest->layers.count; i++) {
        const size_t place = (uintptr_t)kf_map_get(&in->places, manifest->layers.items[i].name) - 1;
        KF_TRY(kf_stack_add(stack, kf_kept_entries(in->image->layers.items[place]), error));
    }
    const json_t *config = json_object_get(manifest->configuration, "config");
    const kf_words entry = words_in(pool, json_object_get(config, "Entrypoint"), (kf_words){0});
    add_platform(pool, in->image,
                 (kf_container){{kf_stack_tree(stack), .variables = kf_manifest_variables(pool, manifest)},
                                words_in(pool, json_object_get(config, "Cmd"), entry),
                                json_string_value(json_object_get(config, "WorkingDir")),
                                serves});
    return KF_OK;
}

static void want_layers(kf_pool *pool, reading *in, const kf_manifest *manifest) {
    for (size_t i = 0; i < manifest->layers.count; i++) {
        void **place = kf_map_at(pool, &in->places, manifest->layers.items[i].name);
        if (*place)
            continue;
        KF_APPEND(pool, in->blobs, &manifest->layers.items[i]);
        KF_APPEND(pool, in->image->layers, NULL);
        *place = (void *)(uintptr_t)in->blobs.count;
    }
}

kf_status kf_containers_read(kf_pool *pool, const char *name, kf_containers *image, unsigned processors,
                             kf_foresight foresight, kf_error *error) {
    if (!image->keeper.store)
        return image->squashfs ? read_squashed(pool, name, image, error) : KF_OK;
    const kf_manifests *all = &image->keeper.store->manifests;
    unsigned *serves = kf_pool_allocate(pool, all->count * sizeof *serves);
    reading in = {.image = image};
    for (kf_host_processor each = KF_HOST_UNKNOWN; each <= KF_HOST_AARCH64; each++) {
        size_t chosen;
        if (!(processors >> each & 1))
            continue;
        KF_TRY(choose(pool, all, each, &chosen, error));
        serves[chosen] |= 1U << each;
        want_layers(pool, &in, all->items[chosen]);
    }
    kf_workers workers;
    kf_workers_init(&workers);
    image->keeper.foresight = foresight;
    KF_TRY(kf_for_each(&workers, in.blobs.count, read_layer, &in, error));
    for (size_t i = 0; i < all->count; i++)
        if (serves[i])
            KF_TRY(stack_platform(pool, name, &in, all->items[i], serves[i], error));
    return KF_OK;
}

kf_status kf_containers_verify(const kf_containers *image, kf_error *error) {
    return image && image->keeper.failure.status != KF_OK
               ? KF_FAIL(error, image->keeper.failure.status, "cannot read the image's %s",
                         image->keeper.failure.message)
               : KF_OK;
}

void kf_containers_close(kf_containers *image) {
    if (!image)
        return;
    for (size_t i = 0; i < image->layers.count; i++)
        kf_kept_layer_free(image->layers.items[i]);
    kf_store_close(image->keeper.store);
    kf_squashfs_close(image->squashfs);
    kf_pool_free(&image->squashed.pool);
    kf_source_close(&image->keeper.file);
    kf_source_close(&image->file);
}

kf_words kf_variables_without_manifest(kf_pool *pool, const char *name) {
    kf_containers image = no_image();
    const kf_node_kind kind = kf_tree_stat(&kf_this_machine, name).kind;
    if (kind == KF_NODE_FOLDER)
        open_bundle(pool, name, &image);
    else if (kind == KF_NODE_FILE && open_squashfs(name, &image, NULL) == KF_OK && image.squashfs)
        read_squashed(pool, name, &image, NULL);
    kf_containers_close(&image);
    return image.platforms.count ? image.platforms.items[0]->system.variables : (kf_words){0};
}
