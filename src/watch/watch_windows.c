#include "watch/watch.h"

#ifdef _WIN32
kf_status kf_watch(kf_pool *pool, const kf_watch_request *request, kf_watched *watched, kf_error *error) {
    (void)pool, (void)request, (void)watched;
    return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                   "a program cannot be watched on Windows; kernfit doctor examines its files");
}
#endif
