/* The messages of the dynamic loader, of the compilers and of the frameworks. */
#include "doctor/explain.h"

#include "base/pattern.h"
#include "fix/installer.h"
#include "loader/gpu_libraries.h"
#include "packages/frameworks.h"
#include "packages/version.h"
#include "target/words.h"

#include <string.h>

#define DOCTOR "Run kernfit doctor in that environment; it names the package, and the command that cures it."
#define DEVICES "Run kernfit devices on that machine; it names the cause."
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

static const struct {
    const char *patterns; /* in lower case, with | between them */
    kf_finding_kind kind;
    const char *meaning, *fix;
} messages[] = {
    {"undefined symbol: __nvjitlink", KF_FINDING_MISSING_SYMBOL,
     "cuSPARSE or cuFFT has met an nvJitLink that is older than itself. Either LD_LIBRARY_PATH leads to an "
     "older toolkit, or the wheel of nvJitLink is too old.",
     "Unset LD_LIBRARY_PATH, or upgrade nvidia-nvjitlink-cu12. kernfit doctor tells which."},
    {"undefined symbol: _zn*3c10|undefined symbol: _zn*2at|undefined symbol: _zn*5torch|undefined symbol: "
     "*torch_",
     KF_FINDING_MISSING_SYMBOL,
     "An extension was built for another release of PyTorch than the one that is installed.", DOCTOR},
    {"undefined symbol: nccl", KF_FINDING_MISSING_SYMBOL,
     "The NCCL that was loaded is older than the one that the package was built with.", DOCTOR},
    {"undefined symbol|symbol * not defined in file|symbol lookup error", KF_FINDING_MISSING_SYMBOL,
     "A library was found, but in another version than its user was built with. LD_LIBRARY_PATH may hide the "
     "right one, or packages of different releases are mixed.",
     DOCTOR},
    {"version *glibc_*not found", KF_FINDING_MISSING_SYMBOL,
     "The binary was built for a newer Linux than this one.",
     "Use a newer system or container, or a build for this one."},
    {"version *glibcxx_*not found|version *cxxabi_*not found", KF_FINDING_MISSING_SYMBOL,
     "The C++ library that was loaded is older than the binary needs. A conda environment has its own.",
     "Update libstdc++; with conda, its package libstdcxx-ng."},
    {"version `*' not found", KF_FINDING_MISSING_SYMBOL,
     "The library that was loaded is of another release than the binary was linked with.", DOCTOR},
    {".so*file too short|.so*elf load command*past end of file", KF_FINDING_MISSING_LIBRARY,
     "The library is empty or cut short. An installation may have been interrupted, or a container has kept "
     "an "
     "empty file in place of one of the driver's.",
     DOCTOR},
    {"cannot allocate memory in static tls block", KF_FINDING_MISSING_LIBRARY,
     "The library was loaded too late, when the room for its thread-local variables was used up.",
     "Import its package first, or name the library in LD_PRELOAD."},
    {"cannot enable executable stack", KF_FINDING_MISSING_LIBRARY,
     "The library asks for an executable stack, which glibc refuses from 2.41 on.",
     "Install a newer release of its package, or run patchelf --clear-execstack on the library."},
    {"wrong elf class|exec format error|invalid elf header|is not a supported wheel on this platform",
     KF_FINDING_WRONG_PROCESSOR, "The file is for another processor or system, or is damaged.", DOCTOR},
    {"dll load failed|winerror 126|loadlibrary failed with error 126", KF_FINDING_MISSING_LIBRARY,
     "A DLL, or one that it needs, is not on PATH. CUDA or cuDNN may be missing, or of another major "
     "version.",
     "Install the CUDA and cuDNN that the package was built for, and add their bin folders to PATH."},
    {"torch not compiled with cuda enabled", KF_FINDING_CPU_ONLY, "This PyTorch is a CPU-only build.",
     DOCTOR},
    {"a cuda-enabled jaxlib is not installed|no gpu/tpu found", KF_FINDING_CPU_ONLY,
     "JAX has no CUDA plug-in, or could not load it.", DOCTOR},
    {"cudaexecutionprovider*is not in available provider", KF_FINDING_CPU_ONLY,
     "The ONNX Runtime that was imported is the CPU's. Installing onnxruntime overwrites onnxruntime-gpu.",
     DOCTOR},
    {"not compiled with gpu offload support|installed version of bitsandbytes was compiled without gpu|not "
     "compiled with cuda support",
     KF_FINDING_CPU_ONLY, "This is a CPU-only build.", DOCTOR},
    {"could not run 'torchvision::*'cuda' backend", KF_FINDING_CPU_ONLY,
     "This torchvision is a CPU-only build, beside a PyTorch for CUDA.", DOCTOR},
    {"operator torchvision::*does not exist|couldn't load custom c++ ops", KF_FINDING_VERSION_CONFLICT,
     "torchvision could not load its library, which was built for another PyTorch.", DOCTOR},
    {"were compiled with different cuda", KF_FINDING_VERSION_CONFLICT,
     "PyTorch and its companion were built for different versions of CUDA.", DOCTOR},
    {"the detected cuda version*mismatches", KF_FINDING_VERSION_CONFLICT,
     "The nvcc that builds this extension is of another major version than PyTorch's CUDA.",
     "Set CUDA_HOME to a toolkit of the version in torch.version.cuda."},
    {"cudnn version incompatibility|loaded runtime cudnn library|outdated cu*installation found",
     KF_FINDING_VERSION_CONFLICT,
     "The CUDA library that was loaded is older than the one that the framework was built with. Another "
     "package or LD_LIBRARY_PATH has replaced it.",
     DOCTOR},
    {"cannot dlopen some gpu libraries|unable to load cu*is it installed|failed to create "
     "cudaexecutionprovider",
     KF_FINDING_MISSING_LIBRARY,
     "The framework could not load one of CUDA's libraries, and so does not use the GPU.", DOCTOR},
    {"libdevice not found|can't find libdevice|couldn't find a suitable version of ptxas|couldn't invoke "
     "ptxas",
     KF_FINDING_MISSING_LIBRARY, "XLA cannot find CUDA's compiler.",
     "Install the framework with its CUDA extra, which brings NVIDIA's wheel of nvcc."},
    {"nvidia driver on your system is too old", KF_FINDING_DRIVER_TOO_OLD,
     "This PyTorch was built for a newer major version of CUDA than the driver supports.", DOCTOR},
    {"is not compatible with the current pytorch|pytorch no longer supports this gpu|does not include "
     "kernels for this gpu",
     KF_FINDING_NO_CODE, "This PyTorch has no code for the GPU.", DOCTOR},
    {"tensorflow was not built with cuda kernel binaries", KF_FINDING_SLOW_START,
     "This TensorFlow has no machine code for the GPU, so the driver compiles its PTX at first use.",
     "Set CUDA_CACHE_MAXSIZE=4294967296, so that this happens only once."},
    {"is not defined for option 'gpu-name'|unsupported gpu architecture|invalid value for "
     "--gpu-architecture|ptxas too old|ptxas does not support cc|unknown cuda arch",
     KF_FINDING_COMPILER_TOO_OLD,
     "The compiler does not know this GPU. It is older than the GPU, or so new that it has dropped it.",
     "Use a compiler that knows the GPU; for Triton, TRITON_PTXAS_PATH names one. kernfit doctor prints the "
     "command."},
    {"unsupported .version", KF_FINDING_COMPILER_TOO_NEW,
     "The PTX is from a newer CUDA than the ptxas or driver that must compile it.", DOCTOR},
    {"found no nvidia driver|no cuda gpus are available|couldn't communicate with the nvidia driver|no "
     "devices were found|could not find cuda drivers",
     KF_FINDING_MACHINE,
     "No GPU is visible. The driver may not be loaded, the container or job may have been given no GPU, or "
     "CUDA_VISIBLE_DEVICES hides them.",
     DEVICES},
    {"driver/library version mismatch", KF_FINDING_MACHINE,
     "The driver was updated, and the old kernel module is still loaded.", "Reboot."},
    {"failed to initialize nvml", KF_FINDING_MACHINE,
     "The driver cannot be reached. A container can lose its GPUs when systemd is reloaded.", DEVICES},
    {"could not select device driver", KF_FINDING_MACHINE, "Docker does not know NVIDIA's runtime.",
     "Install the NVIDIA Container Toolkit, and restart Docker."},
    {"no hip gpus are available|no rocm-capable device|unable to open /dev/kfd", KF_FINDING_MACHINE,
     "ROCm sees no GPU. The user may not be in the group render, or the container lacks /dev/kfd and "
     "/dev/dri.",
     DEVICES},
    {"cannot read*tensilelibrary|unable to find code object for all current devices", KF_FINDING_NO_CODE,
     "This build for ROCm has no code for the GPU.", DOCTOR},
    {"only supports ampere gpus or newer|is only supported on gpus with compute capability|requires compute "
     "capability",
     KF_FINDING_NO_CODE, "The feature needs a newer GPU than this one, so no other build will help.",
     "Turn the feature off, as by choosing another attention back end or float16."},
    {"cusolver_status_internal_error|cusolver_status_not_initialized|cusolver internal "
     "error|cusparse_status_not_initialized|"
     "cusparse_status_internal_error|cufft_internal_error|cufft_setup_failed",
     KF_FINDING_VERSION_CONFLICT,
     "One of CUDA's maths libraries could not start. The GPU may be out of memory, the library may be older "
     "than the "
     "GPU, or libraries of two CUDA versions are mixed.",
     DOCTOR},
    {"ncclunhandledcudaerror|nccl*unhandled cuda error|ncclsystemerror|nccl*unhandled system error",
     KF_FINDING_PROGRAM,
     "A call that NCCL made to CUDA or to the system failed. In a container, /dev/shm is often too small.",
     "Run the program with NCCL_DEBUG=WARN, which prints the call and its error."},
    {"cannot re-initialize cuda in forked subprocess", KF_FINDING_PROGRAM,
     "The process was forked after it had used CUDA.", "Use multiprocessing's spawn method."},
};

/* The last name of a shared library that starts before `end`; NULL when there is none. */
static const char *library_before(kf_pool *pool, const char *line, const char *end) {
    const char *name = NULL;
    for (const char *at = line; (at = strstr(at, "lib")) && at < end; at++) {
        size_t size = strspn(at, NAME_LETTERS);
        while (at[size - 1] == '.')
            size--;
        const char *each = kf_pool_copy(pool, at, size);
        if (strstr(each, ".so") && (at == line || !strchr(NAME_LETTERS, at[-1])))
            name = each;
    }
    return name;
}

static kf_finding missing_library(kf_pool *pool, const char *name) {
    const kf_cuda_library *library = kf_cuda_library_named(name);
    const int major = kf_cuda_major_of_library(name);
    const bool has_wheel = major >= KF_OLDEST_WHEEL_MAJOR && major <= KF_NEWEST_WHEEL_MAJOR;
    if (kf_is_driver_library(name))
        return (kf_finding){KF_FINDING_MACHINE, true,
                            kf_compose(pool,
                                       "%s comes with NVIDIA's driver, which is not installed, or was not "
                                       "passed into the container.",
                                       name),
                            .cure.fix = DEVICES};
    const char *whose =
        major ? kf_compose(pool, "It is part of CUDA %d, and no other major version will do.", major)
        : library && strcmp(library->stem, "cudnn") == 0
            ? kf_compose(pool, "It is part of cuDNN %ld, and no other major version will do.",
                         kf_version_part(kf_library_version(name), 0))
        : library ? kf_compose(pool, "It is one of NVIDIA's libraries, which the wheel %s has for CUDA 12.",
                               kf_wheel_name(pool, library, 12))
        : kf_vendor_of_library(name) == KF_VENDOR_AMD
            ? "It is part of ROCm, which is missing or of another major version."
        : kf_list_matches("libtorch* libc10*", name)
            ? "It is part of PyTorch, which is missing, CPU-only, or was not imported first."
            : "It is not installed, or its folder is not on LD_LIBRARY_PATH.";
    return (kf_finding){KF_FINDING_MISSING_LIBRARY, true,
                        kf_compose(pool, "The loader cannot find %s. %s", name, whose),
                        .cure = {has_wheel ? "Install a build of the package for the CUDA that you have, or "
                                             "else the library. kernfit doctor tells which."
                                           : DOCTOR,
                                 has_wheel ? kf_pip_install(pool, &KF_PLAIN_PIP, "",
                                                            KF_ONE_WORD(kf_wheel_name(pool, library, major)))
                                           : NULL}};
}

static bool has_any(kf_pool *pool, const char *lower_line, const char *patterns) {
    for (; *patterns; patterns += strcspn(patterns, "|"), patterns += *patterns == '|')
        if (kf_pattern_occurs(kf_pool_copy(pool, patterns, strcspn(patterns, "|")), lower_line))
            return true;
    return false;
}

static const char *missing_in(kf_pool *pool, const char *line, const char *lower) {
    const char *end = strstr(lower, "cannot open shared object file");
    if (!end && has_any(pool, lower,
                        "could not load*lib*.so|unable to load any of|lib*.so*not found in the system "
                        "path|library lib*.so*is not found|lib*.so* => not found"))
        end = lower + strlen(lower);
    return end ? library_before(pool, line, line + (end - lower)) : NULL;
}

bool kf_explain_message(kf_pool *pool, const char *line, kf_explanation *explanation) {
    kf_pool scratch = {0};
    char *lower = (char *)kf_compose(&scratch, "%s", line);
    for (char *each = lower; *each; each++)
        *each = kf_lower(*each);
    size_t found = 0;
    while (found < KF_COUNT(messages) && !has_any(&scratch, lower, messages[found].patterns))
        found++;
    const char *library = missing_in(&scratch, line, lower);
    const bool is_known = library || found < KF_COUNT(messages);
    if (library && (found == KF_COUNT(messages) || messages[found].kind != KF_FINDING_MISSING_SYMBOL))
        kf_explain_add(pool, explanation, missing_library(pool, library));
    else if (is_known)
        kf_explain_add(pool, explanation,
                       (kf_finding){messages[found].kind, messages[found].kind != KF_FINDING_SLOW_START,
                                    messages[found].meaning, .cure.fix = messages[found].fix});
    kf_pool_free(&scratch);
    return is_known;
}
