/* PyTorch says in its Python code which build it is, and which others there are. */
#include "doctor/hooks.h"

#include "doctor/cures.h"

#include <string.h>

/* The line is `cuda = '12.8'`, or `cuda: Optional[str] = None`. */
const char *kf_version_stated_by_torch(const kf_examination *exam, const kf_package *torch,
                                       const char *name) {
    kf_pool *pool = exam->pool;
    const char *text = kf_peek(exam, torch->site, "torch/version.py");
    const char *line = strstr(kf_compose(pool, "\n%s", text), kf_compose(pool, "\n%s", name));
    const char *quote = line ? strpbrk(line + 1, "'\"\n") : NULL;
    const size_t size = quote && *quote != '\n' ? strspn(quote + 1, "0123456789.") : 0;
    return size ? kf_pool_copy(pool, quote + 1, size) : NULL;
}

bool kf_torch_states_a_gpu(const kf_examination *exam, const kf_package *package) {
    return kf_version_stated_by_torch(exam, package, "cuda") ||
           kf_version_stated_by_torch(exam, package, "hip");
}

kf_cure kf_other_torch(kf_examination *exam, const kf_examined *examined) {
    const kf_package *torch = examined->package;
    const char *source = kf_peek(exam, torch->site, "torch/cuda/__init__.py");
    return kf_cure_by_other_wheel(
        exam, examined,
        kf_builds_stated_by_torch(exam->pool, source, kf_public_version(exam->pool, torch->version)));
}
