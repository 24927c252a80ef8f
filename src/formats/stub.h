/* Tells a kernel from a stub. A kernel that is compiled for a target that its source does not support often
 * keeps its name and loses its body. */
#ifndef KF_FORMATS_STUB_H
#define KF_FORMATS_STUB_H

#include "formats/ptx_lexer.h"
#include "formats/reader.h"

#include <kernfit/binary.h>

/* No stub is longer, in bytes of machine code. */
enum { KF_LONGEST_STUB = 2048 };

static inline bool kf_body_is_idle(kf_body body) {
    return body != KF_BODY_WORKS && body != KF_BODY_UNCLEAR;
}

static inline bool kf_body_is_stub_alone(kf_body body) {
    return body == KF_BODY_TRAPS || body == KF_BODY_NEEDS_EXACT_TARGET;
}

/* Some kernels are meant to be empty or to print. Such a body is a stub only if the kernel of the same name
 * works for another target of its module. */
static inline bool kf_is_stub(kf_body body, bool works_for_another_target) {
    return kf_body_is_stub_alone(body) || (kf_body_is_idle(body) && works_for_another_target);
}

/* Where an image keeps its strings. They are searched at most once. */
typedef struct kf_strings {
    kf_view bytes;
    bool searched, has_cutlass_message;
} kf_strings;

/* What a cubin's attributes say of one kernel. */
typedef struct kf_kernel_attributes {
    uint32_t first_exit;   /* its offset in the code; 0 when the kernel has none */
    size_t message_calls;  /* of vprintf and __assertfail */
    bool asserts;          /* it calls __assertfail */
    bool calls_other_code; /* outside its cubin */
} kf_kernel_attributes;

kf_body kf_machine_code_body(const kf_view *code, int arch, kf_kernel_attributes attributes,
                             kf_strings *strings);

/* `block` holds a kernel's braces and what is between them. */
kf_body kf_ptx_body(kf_lexer block, kf_strings *strings);

/* "empty", "traps", "needs-a". */
const char *kf_body_name(kf_body body);

#endif
