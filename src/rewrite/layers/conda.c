/* Rewrites a .conda package: a zip file that holds the files, and their lists, as two tar files in zstd. */
#include "rewrite/layers/layer.h"

#include "archive/compression.h"
#include "base/pattern.h"
#include "rewrite/containers/compressors.h"
#include "rewrite/containers/zip_writer.h"

#include <string.h>

enum { FILES, INFO, PART_COUNT };

/* conda-build's level takes ten times as long, so it is used only where the other would gain little. */
enum { USUAL_LEVEL = 12, CONDAS_LEVEL = 19 };

typedef struct package {
    kf_rewriting *file;
    kf_pool pool;
    kf_zip_directory directory;
    kf_zip_member *members;
    kf_zip_member *zipped[PART_COUNT];
    kf_tar_layer parts[PART_COUNT];
    kf_scratch scratch;
    kf_zip_writer writer;
} package;

static kf_status list_members(package *own, kf_error *error) {
    static const char *const patterns[PART_COUNT] = {"pkg-*.tar.zst", "info-*.tar.zst"};
    KF_TRY(kf_zip_open(own->file->input, &own->directory, error));
    own->members = kf_pool_allocate(&own->pool, (own->directory.members.count + 1) * sizeof *own->members);
    size_t found = 0;
    for (size_t i = 0; i < own->directory.members.count; i++) {
        KF_TRY(kf_zip_take_member(&own->pool, &own->directory, i, &own->members[i], error));
        for (size_t p = 0; p < PART_COUNT; p++)
            if (kf_pattern_matches(patterns[p], own->members[i].name)) {
                own->zipped[p] = &own->members[i];
                found++;
            }
    }
    return found == PART_COUNT && own->zipped[FILES] && own->zipped[INFO]
               ? KF_OK
               : KF_DAMAGED(error, "a conda package has one pkg-*.tar.zst and one info-*.tar.zst");
}

static kf_status read_tar(void *part, const kf_member *decoded, kf_error *error) {
    return kf_tar_layer_read(part, decoded->data, error);
}

static kf_status visit(void *context, const kf_member *found, kf_error *error) {
    package *own = context;
    for (size_t p = 0; found->data && p < PART_COUNT; p++)
        if (strcmp(found->name, own->zipped[p]->name) == 0)
            return kf_read_zstd(found->data, &(kf_member_visitor){read_tar, .context = &own->parts[p]},
                                error);
    return KF_OK;
}

static kf_status write_part(package *own, size_t index, kf_error *error) {
    kf_pieces tar = {0};
    kf_scratch packed = KF_EMPTY_SCRATCH;
    kf_status status = kf_tar_layer_lay_out(&own->parts[index], &tar, error);
    if (status == KF_OK)
        status = kf_compress_as_one_frame(&tar, USUAL_LEVEL, &packed, error);
    if (status == KF_OK && own->file->rewriter->drops_code &&
        packed.used > own->zipped[index]->stored.size / 10 * 9) {
        kf_scratch_close(&packed);
        packed = (kf_scratch)KF_EMPTY_SCRATCH;
        status = kf_compress_as_one_frame(&tar, CONDAS_LEVEL, &packed, error);
    }
    if (status == KF_OK)
        status = kf_zip_replace(own->zipped[index], (kf_range){&packed.source, 0, packed.used},
                                &own->file->rewriter->workers, &own->scratch, error);
    kf_scratch_close(&packed);
    kf_pieces_free(&tar);
    return status;
}

static kf_status write_package(package *own, kf_error *error) {
    const kf_rewriter *rewriter = own->file->rewriter;
    for (size_t p = 0; p < PART_COUNT; p++)
        if ((rewriter->writes || rewriter->drops_code) && kf_tar_layer_changes(&own->parts[p]))
            KF_TRY(write_part(own, p, error));
    for (size_t i = 0; i < own->directory.members.count; i++)
        kf_zip_add(&own->writer, &own->members[i]);
    kf_zip_end(&own->writer);
    KF_TRY(kf_require_gain(own->file, own->writer.output.size, error));
    return kf_rewriting_finish(own->file, &own->writer.output, error);
}

static kf_status rewrite(package *own, kf_error *error) {
    KF_TRY(list_members(own, error));
    KF_TRY(kf_zip_read_members(own->file->input, &own->file->rewriter->workers, visit, own, error));
    kf_tar_layer *const stack[] = {&own->parts[FILES], &own->parts[INFO]};
    KF_TRY(kf_settle_layers(stack, PART_COUNT, true, error));
    const bool changes = kf_tar_layer_changes(&own->parts[FILES]) || kf_tar_layer_changes(&own->parts[INFO]);
    if (changes) {
        own->file->change->fate = KF_FATE_UNCHANGED;
        KF_TRY(write_package(own, error));
    }
    own->file->change->package =
        kf_conda_package(&own->file->change->pool, own->zipped[FILES]->name + strlen("pkg-"));
    for (size_t p = 0; p < PART_COUNT; p++)
        kf_tar_layer_report(&own->parts[p]);
    return KF_OK;
}

kf_status kf_rewrite_conda(kf_rewriting *file, kf_error *error) {
    package own = {.file = file, .scratch = KF_EMPTY_SCRATCH};
    for (size_t p = 0; p < PART_COUNT; p++) {
        own.parts[p] = kf_tar_layer_new(file);
        own.parts[p].is_read_once = true;
    }
    const kf_status status = rewrite(&own, error);
    for (size_t p = 0; p < PART_COUNT; p++)
        kf_tar_layer_free(&own.parts[p]);
    for (size_t i = 0; own.members && i < own.directory.members.count; i++)
        kf_pieces_free(&own.members[i].stored);
    kf_pool_free(&own.pool);
    kf_zip_writer_free(&own.writer);
    kf_zip_directory_free(&own.directory);
    kf_scratch_close(&own.scratch);
    return status;
}
