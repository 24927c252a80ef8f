/* PyTorch says in its Python code which build it is, and which others there are. */
#include "doctor/hooks.h"

#include "doctor/cures.h"
#include "packages/entries.h"

#include <string.h>

bool kf_torch_states_a_gpu(const kf_examination *exam, const kf_package *package) {
    return kf_version_stated_by_torch(&exam->inventory, package, "cuda") ||
           kf_version_stated_by_torch(&exam->inventory, package, "hip");
}

kf_cure kf_other_torch(kf_examination *exam, const kf_examined *examined) {
    const kf_package *torch = examined->package;
    const char *source = kf_peek(exam, torch->site, "torch/cuda/__init__.py");
    return kf_cure_by_other_wheel(
        exam, examined,
        kf_builds_stated_by_torch(exam->pool, source, kf_public_version(exam->pool, torch->version)));
}
