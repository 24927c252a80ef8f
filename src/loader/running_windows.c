#include "loader/running.h"

#ifdef _WIN32

#include "posix/system_calls.h"

#include <psapi.h>

static const char *path_of(kf_pool *pool, HANDLE process, HMODULE module) {
    wchar_t wide[KF_WINDOWS_PATH_LENGTH] = L"";
    char path[PATH_MAX];
    GetModuleFileNameExW(process, module, wide, KF_WINDOWS_PATH_LENGTH);
    kf_windows_to_utf8(wide, path, sizeof path);
    return kf_tree_real_path(pool, &kf_this_machine, kf_compose(pool, "%s", kf_posix_slashes(path)));
}

kf_status kf_running_read(kf_pool *pool, const char *pid, kf_running *running, kf_error *error) {
    enum { MOST_MODULES = 4096 };
    if (!*pid || pid[strspn(pid, "0123456789")])
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "--pid takes the number of a process, not '%s'", pid);
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, strtoul(pid, NULL, 10));
    HMODULE modules[MOST_MODULES];
    DWORD size = 0;
    const bool listed = process && EnumProcessModules(process, modules, sizeof modules, &size);
    const DWORD failure = GetLastError();
    /* Windows has no documented way to read another process's variables, so this one's stand in for them. */
    *running = (kf_running){.variables = kf_own_system().variables};
    /* The first module is the program. */
    for (size_t i = 0; listed && i < KF_MIN(size / sizeof(HMODULE), MOST_MODULES); i++)
        if (i)
            kf_pool_add_once(pool, &running->libraries, path_of(pool, process, modules[i]));
        else
            running->program = running->called_as = path_of(pool, process, modules[i]);
    if (process)
        CloseHandle(process);
    char words[KF_WINDOWS_WORDS_SIZE];
    return running->program ? KF_OK
                            : KF_FAIL(error, KF_ERROR_IO, "cannot read process %s: %s", pid,
                                      failure == ERROR_INVALID_PARAMETER ? "it is not running"
                                                                         : kf_windows_words(failure, words));
}

#endif
