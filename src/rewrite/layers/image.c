#include "rewrite/layers/image.h"

#include "archive/archive.h"
#include "base/pattern.h"
#include "rewrite/layers/new_image.h"
#include "rewrite/piece_writer.h"

#include <string.h>

static const char *const folders[] = {"blobs/", "blobs/sha256/"};

static bool may_be_image_archive(const char *path) {
    kf_source file;
    if (kf_source_open(path, &file, NULL) != KF_OK)
        return false;
    kf_stream stream = kf_stream_of_range(kf_range_of(&file));
    const kf_archive_format *format =
        kf_stream_peek(&stream, NULL) == KF_OK ? kf_archive_format_of(&stream) : NULL;
    kf_source_close(&file);
    return format && (format->kind == KF_ARCHIVE_TAR || format->kind == KF_ARCHIVE_COMPRESSED);
}

/* Within a folder, docker://host/app:1 becomes app-1.tar. */
static const char *archive_name_of(kf_pool *pool, const char *reference) {
    char *name = (char *)kf_compose(pool, "%s.tar", kf_file_name(strchr(reference, ':') + 1));
    for (char *at = name; (at = strpbrk(at, ":@"));)
        *at = '-';
    return name;
}

static bool is_input(const kf_new_image *image, const char *path) {
    const kf_node node = kf_tree_stat(&kf_this_machine, path);
    const char *named = image->whole.change->path;
    const char *const inputs[] = {named, image->store->folder ? image->store->folder : "",
                                  strchr(named, ':') ? strchr(named, ':') + 1 : ""};
    bool is_same =
        image->store->archive.descriptor >= 0 &&
        kf_is_same_file(node.identity, kf_stamp_of_open(image->store->archive.descriptor).identity);
    for (size_t i = 0; i < KF_COUNT(inputs); i++)
        is_same |= kf_is_same_file(node.identity, kf_tree_stat(&kf_this_machine, inputs[i]).identity);
    return is_same && !node.problem;
}

/* A layout gives a layout, unless the output is named as a tar file. All else gives a tar file. */
static kf_status find_place(kf_new_image *image, const kf_rewrite_options *options, kf_error *error) {
    kf_pool *pool = &image->pool;
    kf_named_path *own = &image->place;
    const char *path = image->whole.change->path;
    const bool is_reference = kf_is_image_reference(path);
    own->input = is_reference ? archive_name_of(pool, path) : kf_tree_real_path(pool, &kf_this_machine, path);
    own->path = own->input;
    own->is_folder = !is_reference && image->store->folder && !kf_pattern_matches("*.tar", options->output);
    KF_TRY(kf_find_output(pool, options, own, error));
    for (const char *at = own->output, *below = ""; strcmp(at, below) != 0;
         below = at, at = kf_pool_folder(pool, at))
        if (is_input(image, at))
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "the output %s overlaps it; name another place",
                           own->result);
    if (!own->refusal && !kf_has_stamp(own->output, own->replaced))
        own->refusal =
            kf_compose(pool, "%s exists; remove it, or name that very file with --output", own->result);
    return own->refusal ? KF_FAIL(error, KF_ERROR_ARGUMENT, "%s", own->refusal) : KF_OK;
}

static kf_status open_draft(kf_new_image *image, kf_error *error) {
    kf_named_path *own = &image->place;
    KF_TRY(kf_make_folders(kf_pool_folder(&image->pool, own->output), error));
    KF_TRY(kf_staged_folder_open(&image->pool, own->output, &own->stage, error));
    own->draft = own->stage.path;
    return KF_OK;
}

static kf_status add_to_folder(const char *path, const kf_layout_file *file, kf_error *error) {
    if (file->staged && kf_staged_link(file->staged, path, NULL, NULL) == KF_OK)
        return KF_OK;
    kf_staged_file copy = {path, .is_direct = true, .is_public = true};
    kf_range unused;
    kf_status status = kf_store_range(kf_staged_store, &copy, file->bytes, &unused, error);
    if (status == KF_OK)
        status = kf_staged_commit(&copy, NULL, false, error);
    kf_staged_close(&copy);
    return status;
}

static kf_status write_folder(kf_new_image *image, kf_error *error) {
    kf_pool *pool = &image->pool;
    const char *root = kf_pool_join(pool, image->place.draft, "layout");
    KF_TRY(kf_stage_inner_folder(root, error));
    for (size_t i = 0; i < KF_COUNT(folders); i++)
        KF_TRY(kf_stage_inner_folder(kf_pool_join(pool, root, folders[i]), error));
    for (const kf_layout_file *each = image->files.items; each < image->files.items + image->files.count;
         each++)
        KF_TRY(add_to_folder(kf_pool_join(pool, root, each->name), each, error));
    KF_TRY(kf_copy_folder_attributes(image->place.input, root, error));
    return kf_publish(root, image->place.output, &(kf_stamp){0}, error);
}

/* A layer leaves the draft once it is in the archive, so the disk never holds two whole images. */
static kf_status add_to_archive(kf_staged_file *archive, const kf_layout_file *file, kf_error *error) {
    uint8_t header[KF_TAR_BLOCK] = {0};
    kf_tar_header_make(file->name, file->bytes.size, header);
    kf_pieces member = {0};
    kf_pieces_add_bytes(&member, header, sizeof header);
    kf_pieces_add(&member, (kf_piece){.range = file->bytes});
    kf_pieces_pad_to(&member, kf_align(member.size, KF_TAR_BLOCK));
    const kf_status status =
        kf_write_pieces(archive->source.descriptor, archive->source.size, &member, error);
    archive->source.size += member.size;
    kf_pieces_free(&member);
    if (file->staged)
        kf_staged_close(file->staged);
    return status;
}

static kf_status write_archive(kf_new_image *image, kf_staged_file *archive, kf_error *error) {
    static const uint8_t end[2 * KF_TAR_BLOCK];
    KF_TRY(kf_staged_open(archive, error));
    for (size_t i = 0; i < KF_COUNT(folders); i++)
        KF_TRY(add_to_archive(archive, &(kf_layout_file){.name = folders[i]}, error));
    for (size_t i = 0; i < image->files.count; i++)
        KF_TRY(add_to_archive(archive, &image->files.items[i], error));
    KF_TRY(kf_staged_append(archive, end, sizeof end, error));
    return kf_staged_commit(archive, &image->place.replaced, image->place.replaced.identity.inode != 0,
                            error);
}

/* An archive may hold secrets, so its result is as private as it is. */
static bool is_private(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && !(about.st_mode & S_IROTH);
}

static kf_status rewrite(kf_new_image *image, kf_error *error) {
    const kf_rewriter *rewriter = image->whole.rewriter;
    const kf_rewrite_options *options = rewriter->options;
    if (!options->output && !options->dry_run)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "an image is not changed in place; name the new one with --output");
    if (options->output)
        KF_TRY(find_place(image, options, error));
    if (rewriter->writes)
        KF_TRY(open_draft(image, error));
    KF_TRY(kf_rewrite_layers(image, error));
    kf_account_for_image(image);
    if (!rewriter->writes)
        return KF_OK;
    KF_TRY(kf_list_layout(image, error));
    kf_staged_file archive = {image->place.output, .is_public = !is_private(image->whole.change->path)};
    const kf_status status =
        image->place.is_folder ? write_folder(image, error) : write_archive(image, &archive, error);
    kf_staged_close(&archive);
    return status;
}

static void close_image(kf_new_image *image) {
    for (size_t i = 0; i < image->layers.count; i++) {
        kf_staged_close(&image->layers.items[i]->file);
        kf_tar_layer_free(&image->layers.items[i]->tar);
    }
    kf_staged_folder_close(&image->place.stage);
    kf_store_close(image->store);
    kf_pool_free(&image->pool);
}

kf_status kf_rewrite_image(kf_rewriter *rewriter, kf_rewrite_report *report, kf_error *error) {
    const kf_words *paths = &rewriter->options->paths;
    bool is_named = paths->count == 1 && may_be_image_archive(paths->items[0]);
    for (size_t i = 0; i < paths->count; i++)
        is_named |= kf_is_image_reference(paths->items[i]) || kf_is_image_folder(paths->items[i]);
    if (!is_named)
        return KF_OK;
    if (paths->count > 1)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "an image must be the only path that is named");
    kf_change change = {.path = paths->items[0]};
    kf_new_image image = {.whole = {rewriter, .path = change.path, .change = &change}};
    kf_error cause;
    if (kf_store_open(&image.pool, change.path, &image.store, &cause) != KF_OK ||
        (image.store->manifests.count && rewrite(&image, &cause) != KF_OK))
        kf_change_fail(&change, cause.message);
    if (change.image && rewriter->drops_code)
        kf_find_second_copies(&image, rewriter->writes ? image.place.output : change.path);
    change.output = kf_pool_string(&report->pool, image.place.result);
    if (change.fate != KF_FATE_NO_CODE) {
        KF_APPEND(&report->pool, report->files, change);
        KF_APPEND(&report->pool, report->results, change.output ? change.output : change.path);
    }
    close_image(&image);
    return KF_OK;
}
