/* The device code inside a binary. A binary holds modules, normally one for each source file, and a module
 * holds images, which are alternatives for it. Opening one reads headers, and little else. */
#ifndef KERNFIT_BINARY_H
#define KERNFIT_BINARY_H

#include <kernfit/target.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kf_binary kf_binary;

typedef enum kf_format {
    KF_FORMAT_UNKNOWN = 0,
    KF_FORMAT_ELF = 1,  /* a host executable, shared object or object */
    KF_FORMAT_PE = 2,   /* a Windows DLL or EXE */
    KF_FORMAT_COFF = 3, /* a Windows object */
    KF_FORMAT_FATBIN = 4,
    KF_FORMAT_CUBIN = 5,
    KF_FORMAT_PTX = 6,
    KF_FORMAT_OFFLOAD = 7,      /* LLVM offload binaries */
    KF_FORMAT_BUNDLE = 8,       /* a Clang offload bundle, as HIP uses */
    KF_FORMAT_AMDGPU = 9,       /* an AMD code object */
    KF_FORMAT_TARGETS = 10,     /* no file: a list of targets */
    KF_FORMAT_KPACK = 11,       /* ROCm's archive of code; as a module of a host file, code that is in one */
    KF_FORMAT_INTERMEDIATE = 12 /* LTO IR, Tile IR or LLVM bitcode in no container */
} kf_format;

typedef enum kf_compression {
    KF_COMPRESSION_NONE = 0,
    KF_COMPRESSION_LZ4 = 1,
    KF_COMPRESSION_ZSTD = 2,
    KF_COMPRESSION_OTHER = 3,
    KF_COMPRESSION_GZIP = 4, /* only the command finds such images */
} kf_compression;

typedef enum kf_linkage {
    KF_LINKAGE_NONE = 0, /* no CUDA runtime shows */
    KF_LINKAGE_STATIC = 1,
    KF_LINKAGE_DYNAMIC = 2,
} kf_linkage;

typedef enum kf_role {
    KF_ROLE_REGISTERED = 0,    /* loaded by the runtime */
    KF_ROLE_DEVICE_LINKED = 1, /* likewise, and the result of a device link */
    KF_ROLE_LINK_INPUT = 2,    /* relocatable; the driver may link it again */
    KF_ROLE_UNREGISTERED = 3,  /* in a data section, so the binary loads it itself */
    KF_ROLE_MAYBE_LINKED = 4,  /* registered; whether it is device-linked does not show */
} kf_role;

typedef struct kf_binary_info {
    kf_format format;
    size_t module_count, image_count;
    int toolkit; /* the newest that shows in the device code */
    kf_linkage runtime_linkage;
    int runtime;               /* the CUDA runtime's version; from 11 on, only its major part is sure */
    const char *soname;        /* NULL when it has none */
    bool compiles_at_run_time; /* it links NVRTC or nvJitLink */
    int openmp_runtime;        /* the major version of the libomptarget that it links; 0 when none shows */
} kf_binary_info;

typedef struct kf_module {
    kf_format format; /* of its container: FATBIN, OFFLOAD, BUNDLE or KPACK; or of a loose image */
    kf_role role;
    const char *section; /* NULL outside a section */
    uint64_t offset;     /* bytes from the start of the file */
    size_t first_image;  /* its images are first_image to first_image + image_count - 1 */
    size_t image_count;
    bool openmp;          /* with no fitting image, the program runs on the CPU */
    bool lacks_tile_code; /* it is empty, because nvcc writes no tile code for targets below 8.0 */
} kf_module;

typedef struct kf_image {
    kf_target target;
    kf_compression compression;
    int ptx_version;
    int toolkit;            /* that wrote it, when its header tells */
    int oldest_toolkit;     /* that can have written it */
    uint64_t offset;        /* bytes from the start of the file to the stored form */
    uint64_t stored_size;   /* bytes */
    uint64_t size;          /* bytes, decompressed */
    uint64_t bundle_offset; /* when several images are compressed as one: bytes into the result */
    bool opaque;            /* scrambled or of an unknown kind, so its kernels cannot be listed */
    bool debug;
    bool concatenated; /* it shares a fatbin entry with others, which older drivers pass over */
} kf_image;

/* What a kernel's code does. One that is compiled for a target that it does not support is often a stub. */
typedef enum kf_body {
    KF_BODY_WORKS = 0,              /* anything but the following */
    KF_BODY_EMPTY = 1,              /* it returns at once */
    KF_BODY_PRINTS = 2,             /* it only prints, or checks its arguments */
    KF_BODY_TRAPS = 3,              /* it always traps or fails an assertion */
    KF_BODY_NEEDS_EXACT_TARGET = 4, /* it holds only CUTLASS's message that it needs an `a` target */
    KF_BODY_UNCLEAR = 5,            /* it is short, and may be any of these */
} kf_body;

typedef struct kf_kernel {
    const char *name;      /* mangled */
    bool has_resources;    /* false for PTX, which tells only `code_bytes` */
    uint32_t registers;    /* for each thread */
    uint32_t stack_bytes;  /* for each thread; UINT32_MAX when recursion leaves it open */
    uint64_t shared_bytes; /* static, for each block */
    uint64_t local_bytes;
    uint64_t constant_bytes; /* the bank that holds the parameters */
    uint64_t code_bytes;
    kf_body body;
} kf_kernel;

/* Reads a file, which stays open until kf_binary_close. A host file with no device code gives a binary
 * with no modules; a file of no known format gives KF_ERROR_UNSUPPORTED. */
KF_API kf_status kf_binary_open(const char *path, kf_binary **binary, kf_error *error);

/* The same for a file's bytes, which must outlive the binary. */
KF_API kf_status kf_binary_from_memory(const void *bytes, size_t size, kf_binary **binary, kf_error *error);

/* The same with the name or path of that file, against which expected gaps are matched. The name is copied,
 * and may be NULL. */
KF_API kf_status kf_binary_from_named_memory(const void *bytes, size_t size, const char *name,
                                             kf_binary **binary, kf_error *error);

/* One module with the targets of `list`: "sm_80,compute_90", "8.0;9.0+PTX", "80-real;90", nvcc's -gencode
 * flags, or what torch.cuda.get_arch_list() prints. With toolkit 0, every driver is taken to support it. */
KF_API kf_status kf_binary_from_targets(const char *list, int toolkit, kf_compression compression,
                                        kf_binary **binary, kf_error *error);

/* Accepts NULL. Ends the life of every pointer that the binary gave out. */
KF_API void kf_binary_close(kf_binary *binary);

KF_API const kf_binary_info *kf_binary_describe(const kf_binary *binary);

/* In file order; NULL past the end. */
KF_API const kf_module *kf_binary_module(const kf_binary *binary, size_t module);
KF_API const kf_image *kf_binary_image(const kf_binary *binary, size_t image);

/* Writes the image, decompressed, to `buffer`, which has room for its `size`. */
KF_API kf_status kf_binary_read_image(const kf_binary *binary, size_t image, void *buffer, kf_error *error);

/* `kernel` lives until the call returns. Any status but KF_OK ends the listing, and is passed on. */
typedef kf_status (*kf_kernel_visitor)(void *context, const kf_kernel *kernel, kf_error *error);

/* Visits each kernel of an image. KF_ERROR_UNSUPPORTED for an opaque one. */
KF_API kf_status kf_binary_kernels(const kf_binary *binary, size_t image, kf_kernel_visitor visit,
                                   void *context, kf_error *error);

#ifdef __cplusplus
}
#endif

#endif
