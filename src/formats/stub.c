/* A body does no work if it touches no memory but its stack and constants, and calls nothing but printf and
 * assert. */
#include "formats/stub.h"

#include "formats/search.h"

/* CUTLASS prints this in place of a kernel that needs an `a` target. PTX spells a string as numbers. */
#define CUTLASS_MESSAGE "Arch conditional MMA"
#define CUTLASS_MESSAGE_IN_PTX                                                                               \
    "65, 114, 99, 104, 32, 99, 111, 110, 100, 105, 116, 105, 111, 110, 97, 108, 32, 77, 77, 65"

enum { LONGEST_PTX_STUB = 8192, OLD_EMPTY_KERNEL_SIZE = 64 };

/* From Volta on, an instruction takes 16 bytes, and starts with 9 bits of operation, 3 of form and 4 of
 * predicate. The numbers are what ptxas writes for the kernels in tests/data/stubs.cu. */
enum { FIRST_WITH_EXITS = 50, FIRST_DECODED = 70, INSTRUCTION_SIZE = 16, OPERATION_BITS = 0x1ff, ALWAYS = 7 };
enum { FIRST_CONTROL = 0x140, CALL = 0x143, EXIT = 0x14d, RETURN_ADDRESS = 0x14e, TRAP = 0x15c };
enum { FIRST_MEMORY = 0x160, LOAD_CONSTANT = 0x182, LOAD_LOCAL = 0x183, STORE_LOCAL = 0x187 };
enum { LOAD_UNIFORM_CONSTANT = 0x1ac, LAST_MEMORY = 0x1bf };

static kf_body by_message(kf_body body, kf_strings *strings, const char *message) {
    if (!strings->searched && strings->bytes.size)
        strings->has_cutlass_message = kf_search(strings->bytes.bytes, strings->bytes.size, message,
                                                 strlen(message)) < strings->bytes.size;
    strings->searched = true;
    return strings->has_cutlass_message ? KF_BODY_NEEDS_EXACT_TARGET : body;
}

static bool touches_memory(unsigned operation) {
    return operation >= FIRST_MEMORY && operation <= LAST_MEMORY && operation != LOAD_CONSTANT &&
           operation != LOAD_UNIFORM_CONSTANT && operation != LOAD_LOCAL && operation != STORE_LOCAL;
}

static kf_body decode(const kf_view *code, kf_kernel_attributes attributes) {
    size_t calls = 0;
    bool has_trap = false;
    unsigned first_turn = 0; /* the first exit or trap, if nothing can branch before it; else FIRST_CONTROL */
    for (size_t at = 0; at + INSTRUCTION_SIZE <= code->size; at += INSTRUCTION_SIZE) {
        const unsigned operation = kf_u16(code->bytes + at) & OPERATION_BITS;
        const bool always = code->bytes[at + 1] >> 4 == ALWAYS;
        if (touches_memory(operation))
            return KF_BODY_WORKS;
        calls += operation == CALL;
        has_trap |= operation == TRAP;
        const bool goes_on = operation < FIRST_CONTROL || operation >= FIRST_MEMORY ||
                             operation == RETURN_ADDRESS || (operation == CALL && always);
        if (!first_turn && !goes_on)
            first_turn = always ? operation : FIRST_CONTROL;
    }
    if (calls > attributes.message_calls)
        return KF_BODY_WORKS;
    if (first_turn == TRAP || (first_turn == EXIT && attributes.asserts) ||
        (has_trap && !attributes.first_exit))
        return KF_BODY_TRAPS;
    if (calls || has_trap)
        return KF_BODY_PRINTS;
    return first_turn == EXIT ? KF_BODY_EMPTY : KF_BODY_UNCLEAR;
}

/* Older instructions are not decoded, so only a kernel that prints and never exits shows as a stub. */
static kf_body guess(const kf_view *code, kf_kernel_attributes attributes) {
    if (attributes.message_calls)
        return attributes.first_exit ? KF_BODY_UNCLEAR : KF_BODY_TRAPS;
    return code->size <= OLD_EMPTY_KERNEL_SIZE ? KF_BODY_UNCLEAR : KF_BODY_WORKS;
}

kf_body kf_machine_code_body(const kf_view *code, int arch, kf_kernel_attributes attributes,
                             kf_strings *strings) {
    if (arch < FIRST_WITH_EXITS)
        return KF_BODY_UNCLEAR;
    if (attributes.calls_other_code)
        return KF_BODY_WORKS;
    const kf_body body = (arch < FIRST_DECODED ? guess : decode)(code, attributes);
    return kf_body_is_idle(body) && attributes.message_calls ? by_message(body, strings, CUTLASS_MESSAGE)
                                                             : body;
}

static const char *const preparing[] = {"mov.",      "cvta.",     "cvt.",      "add.",  "mad.",  "mul.",
                                        "shl.",      "and.",      "or.",       "setp.", "selp.", "bra.",
                                        "ld.param.", "st.param.", "st.local.", NULL};
static const char *const writing[] = {"st.",   "atom.",     "red.",        "cp.",
                                      "sust.", "multimem.", "wmma.store.", NULL};

static bool starts_with_any(kf_token word, const char *const *prefixes) {
    while (*prefixes && !kf_token_starts_with(word, *prefixes))
        prefixes++;
    return *prefixes;
}

/* An instruction that no call of printf needs. Its name holds a dot, as no symbol's does. */
static bool is_unusual(kf_token word) {
    return word.start[0] >= 'a' && word.start[0] <= 'z' && memchr(word.start, '.', word.size) &&
           !starts_with_any(word, preparing);
}

/* Steps over the results of a call, to the function's name. */
static kf_token callee(kf_lexer *in) {
    const kf_token word = kf_next_token(in);
    if (!kf_token_is(word, "("))
        return word;
    kf_lexer_skip_past(in, ",");
    return kf_next_token(in);
}

typedef struct control_flow {
    bool branches, may_trap, can_return;
    bool conditional, reachable; /* the current statement */
} control_flow;

static void follow(control_flow *flow, kf_token word, bool traps) {
    const bool returns = kf_token_is(word, "ret") || kf_token_is(word, "exit");
    const bool is_label = kf_token_is(word, ":");
    flow->may_trap |= traps;
    flow->can_return |= returns && flow->reachable;
    flow->conditional = kf_token_is(word, "@") || (flow->conditional && !kf_token_is(word, ";"));
    flow->branches |= flow->conditional || is_label;
    flow->reachable = is_label || (flow->reachable && (flow->conditional || !(traps || returns)));
}

kf_body kf_ptx_body(kf_lexer block, kf_strings *strings) {
    if (block.end - block.next > LONGEST_PTX_STUB)
        return KF_BODY_WORKS;
    bool unclear = false;
    bool prints = false;
    control_flow flow = {.reachable = true};
    for (kf_token word = kf_next_token(&block); word.size; word = kf_next_token(&block)) {
        bool traps = kf_token_is(word, "trap") || kf_token_is(word, "brkpt");
        if (kf_token_is(word, "call") || kf_token_is(word, "call.uni")) {
            const kf_token function = callee(&block);
            traps = kf_token_is(function, "__assertfail");
            if (!traps && !kf_token_is(function, "vprintf"))
                return KF_BODY_WORKS;
            prints = true;
        } else if (is_unusual(word)) {
            if (starts_with_any(word, writing))
                return KF_BODY_WORKS;
            unclear = true;
        }
        follow(&flow, word, traps);
    }
    if (unclear || (!prints && !flow.may_trap))
        return unclear || flow.branches ? KF_BODY_UNCLEAR : KF_BODY_EMPTY;
    const kf_body body = flow.can_return || flow.reachable ? KF_BODY_PRINTS : KF_BODY_TRAPS;
    return prints ? by_message(body, strings, CUTLASS_MESSAGE_IN_PTX) : body;
}

const char *kf_body_name(kf_body body) {
    static const char *const names[] = {[KF_BODY_WORKS] = "works",
                                        [KF_BODY_EMPTY] = "empty",
                                        [KF_BODY_PRINTS] = "prints",
                                        [KF_BODY_TRAPS] = "traps",
                                        [KF_BODY_NEEDS_EXACT_TARGET] = "needs-a",
                                        [KF_BODY_UNCLEAR] = "unclear"};
    return names[body];
}
