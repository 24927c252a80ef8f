#include "scan/visit.h"

#include "base/pattern.h"
#include "scan/images.h"
#include "scan/static_library.h"

typedef struct open_archive {
    const kf_scan_context *at;
    kf_visit_function *visit;
    kf_archive_kind kind;
    kf_scanned_layer *layer; /* NULL unless it may be a layer of an image */
    kf_image_scan image;
    kf_static_library library;
} open_archive;

/* The parts of a .conda and a .deb. Users know their files by the paths inside the one with the data. */
static bool is_payload(const char *name) {
    return !strchr(name, '/') &&
           (kf_pattern_matches("pkg-*.tar.zst", name) || kf_pattern_matches("data.tar*", name));
}

/* A thin library only names its objects, which lie beside it. */
static kf_status visit_thin_object(const open_archive *archive, kf_scan_context at, const char *stored_name,
                                   kf_error *error) {
    /* Inside another archive, the objects are members of that one, and are found there. */
    if (archive->at->depth || archive->at->expansion->packed->pull)
        return archive->at->named ? KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                                            "a thin library only names its objects; give its path")
                                  : KF_OK;
    const char *library = at.place.path;
    kf_text on_disk = {0};
    kf_text_add(&on_disk, "%.*s%s", stored_name[0] == '/' ? 0 : (int)(kf_file_name(library) - library),
                library, stored_name);
    at.matters = archive->at->matters;
    at.place.path = kf_text_string(&on_disk);
    const kf_status status = kf_scan_file(at, archive->visit, error);
    kf_text_free(&on_disk);
    return status;
}

static kf_status visit_named(open_archive *archive, kf_scan_context at, const kf_member *member,
                             kf_error *error) {
    const char *name = kf_member_name(member->name);
    if (!strchr(name, '/') && kf_pattern_matches("info-*.tar.zst", name))
        return KF_OK; /* These are conda's recipe and tests, which are not installed. */
    at.named = false;
    /* A sparse member is not read to its end, since its holes can be far larger than the archive. */
    at.in_package = at.matters && !member->is_sparse;
    at.matters = at.in_package && is_payload(name);
    at.has_no_checksum = member->has_no_checksum;
    at.may_be_linked = at.may_be_linked || member->may_be_linked;
    kf_pool scratch = {0};
    at.path = is_payload(name) ? at.path : kf_pool_join(&scratch, at.path, name);
    if (archive->kind == KF_ARCHIVE_LIBRARY && !is_payload(name)) {
        at.member_size = strlen(name) + 1;
        at.library = &archive->library;
    }
    const kf_status status = member->data
                                 ? kf_visit_metered(archive->at, at, member->data, archive->visit, error)
                                 : visit_thin_object(archive, at, member->name, error);
    kf_pool_free(&scratch);
    return status;
}

static void add_alias(const kf_scan_context *at, const char *name, const kf_member *link) {
    kf_pool scratch = {0};
    const char *target = link->hard_link ? kf_member_name(link->hard_link)
                                         : kf_link_target(&scratch, name, link->symbolic_link);
    /* cpio stores the data with the last of a file's hard links, so there the earlier name is the alias. */
    const kf_alias alias = {kf_pool_join(&scratch, at->path, link->data ? name : target),
                            kf_pool_join(&scratch, at->path, link->data ? target : name), at->filtered_from,
                            at->input};
    if (kf_name_is_wanted(at->scanner->inputs, alias.name + at->filtered_from))
        at->scanner->some_link_is_wanted = true;
    kf_harvest_add_alias(at->findings, alias);
    kf_pool_free(&scratch);
}

static kf_status note_name(open_archive *archive, const char *name, const kf_member *member,
                           kf_error *error) {
    const char *target = member->hard_link ? member->hard_link : member->symbolic_link;
    KF_TRY(kf_require_short_name(name, error));
    kf_entry *entry;
    if (archive->layer) {
        KF_TRY(kf_layer_add(&archive->layer->layer, member, &entry, error));
        kf_scanned_layer_turn_to(archive->layer, entry);
    }
    if (target && kf_has_patterns(archive->at->scanner->inputs))
        add_alias(archive->at, name, member);
    return KF_OK;
}

static kf_status visit_member(void *context, const kf_member *member, kf_error *error) {
    open_archive *archive = context;
    kf_scan_context at = *archive->at;
    at.depth++;
    at.member_size = 0;
    at.library = NULL;
    if (!member->name)
        return kf_visit_metered(archive->at, at, member->data, archive->visit, error);
    const char *name = kf_member_name(member->name);
    KF_TRY(note_name(archive, name, member, error));
    if (member->data && member->data->pull && !member->is_sparse && !at.expansion->packed->pull)
        KF_TRY(kf_scan_allows(&at, member->size, error));
    if (!archive->layer && archive->kind == KF_ARCHIVE_TAR && !member->is_sparse &&
        kf_may_be_part_of_image(name))
        return kf_image_scan_take(&archive->image, member, error);
    at.layer = NULL;
    return member->data || archive->kind == KF_ARCHIVE_LIBRARY ? visit_named(archive, at, member, error)
                                                               : KF_OK;
}

static kf_status allow(void *context, uint64_t bytes, kf_error *error) {
    return kf_scan_allows(((const open_archive *)context)->at, bytes, error);
}

kf_status kf_visit_members(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                           kf_visit_function *visit, kf_error *error) {
    open_archive archive = {.at = at,
                            .visit = visit,
                            .kind = format->kind,
                            .layer = format->kind == KF_ARCHIVE_TAR ? at->layer : NULL,
                            .image = {at, .visit = visit},
                            .library.source = stream->range.source};
    const kf_member_visitor visitor = {visit_member,
                                       allow,
                                       &archive,
                                       &at->scanner->workers,
                                       at->depth > 0,
                                       archive.layer != NULL,
                                       at->layer ? NULL : at->rest};
    /* What was read before any damage still counts, and the first failure is the one reported. */
    kf_status status = format->read(stream, &visitor, error);
    const kf_status merged = kf_image_scan_finish(&archive.image, status == KF_OK ? error : NULL);
    status = status == KF_OK ? merged : status;
    const kf_status judged = kf_static_library_finish(&archive.library, at, status == KF_OK ? error : NULL);
    return status == KF_OK ? judged : status;
}
