#include "target/target_list.h"

#include "base/error.h"
#include "base/words.h"
#include "target/target.h"
#include "target/versions.h"

#include <string.h>

static kf_status read_words(const char *text, kf_target_list *list, kf_error *error) {
    for (char word[KF_LIST_WORD_SIZE]; kf_next_list_word(&text, word);) {
        /* The name of a variable or an option may stand before the list. */
        const char *equals = strrchr(word, '=');
        const char *value = equals ? equals + 1 : word;
        const kf_target *last = list->targets.count ? &list->targets.items[list->targets.count - 1] : NULL;
        if (last && kf_target_vendor(*last) == KF_VENDOR_NVIDIA && kf_is_word(value, "+ptx"))
            KF_TRY(kf_target_list_add(list, *last, KF_CODE_PTX, error));
        else if (*value)
            KF_TRY(kf_target_list_add_word(list, value, error));
    }
    return KF_OK;
}

kf_status kf_target_list_parse(const char *text, int toolkit, kf_target_list *list, kf_error *error) {
    *list = (kf_target_list){.toolkit = toolkit ? toolkit : kf_newest_release()->cuda};
    KF_TRY((kf_has_nvcc_flags(text) ? kf_read_nvcc_flags : read_words)(text, list, error));
    return list->targets.count ? KF_OK : KF_FAIL(error, KF_ERROR_ARGUMENT, "the list of targets is empty");
}
