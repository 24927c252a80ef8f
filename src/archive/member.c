#include "archive/member.h"

#include "base/limits.h"

#include <string.h>

kf_status kf_visit_link(const kf_member_visitor *visitor, const char *name, kf_stream *data,
                        kf_error *error) {
    char target[KF_MAX_MEMBER_NAME + 1] = {0};
    size_t size;
    KF_TRY(kf_stream_read(data, target, KF_MAX_MEMBER_NAME, &size, error));
    return visitor->visit(visitor->context, &(kf_member){.name = name, .symbolic_link = target}, error);
}

void kf_leave_rest(const kf_member_visitor *visitor, const void *unread, size_t size) {
    if (!visitor->rest)
        return;
    visitor->rest->reached = true;
    kf_text_add_bytes(&visitor->rest->unread, unread, size);
}

void kf_use_forward_slashes(char *name) {
    while ((name = strchr(name, '\\')))
        *name = '/';
}

const char *kf_link_target(kf_pool *pool, const char *name, const char *stored) {
    /* From the archive's root, which ".." does not leave. */
    const int folder_size = *stored == '/' ? 0 : (int)(kf_file_name(name) - name);
    return kf_tidy_path((char *)kf_compose(pool, "/%.*s%s", folder_size, name, stored)) + 1;
}
