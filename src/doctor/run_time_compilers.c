/* Which compilers a package runs on the machine, each of which has its own check. */
#include "doctor/checks.h"

#include "doctor/cures.h"
#include "doctor/hooks.h"

void kf_check_compilers(kf_examination *exam, kf_examined *examined) {
    const kf_hooks *hooks = kf_hooks_of(examined->package);
    const unsigned means = examined->package->means;
    if (kf_is_for_amd(exam))
        return;
    if (hooks->check_tools)
        hooks->check_tools(exam, examined);
    const size_t before = exam->diagnosis->findings.count;
    for (size_t s = 0; hooks->check_compiler && s < exam->request->setups.count &&
                       exam->diagnosis->findings.count == before;
         s++)
        hooks->check_compiler(exam, examined, &exam->request->setups.items[s]);
    kf_check_compiler_libraries(exam, examined);
    if (means & KF_BY_NVVM)
        kf_check_nvvm(exam, examined);
    if (means & KF_BY_NVCC)
        kf_check_nvcc(exam, examined);
}
