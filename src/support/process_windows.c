#include "support/process.h"

#ifdef _WIN32

#include "base/limits.h"
#include "posix/system_calls.h"

#include <io.h>
#include <pthread.h>

/* As the C library splits a command line: backslashes are special only before a quote. */
static void add_quoted(kf_text *line, const char *argument) {
    kf_text_add(line, "%s\"", line->size ? " " : "");
    for (const char *at = argument; *at; at++) {
        const char after_backslashes = at[strspn(at, "\\")];
        const bool escaped = *at == '"' || (*at == '\\' && (!after_backslashes || after_backslashes == '"'));
        kf_text_add(line, "%s%c", escaped ? "\\" : "", *at);
    }
    kf_text_add(line, "\"");
}

/* Left to itself, Windows would also search this command's folder and the current one. */
static bool find_program(const char *name, wchar_t path[KF_WINDOWS_PATH_LENGTH]) {
    if (strpbrk(name, "/\\")) {
        char plain[PATH_MAX];
        snprintf(plain, sizeof plain, "%s%s", name, access(name, F_OK) == 0 ? "" : ".exe");
        return kf_windows_path(plain, path);
    }
    wchar_t wide[MAX_PATH];
    const wchar_t *folders = _wgetenv(L"PATH");
    SetLastError(ERROR_FILE_NOT_FOUND);
    return folders && *folders && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, MAX_PATH) &&
           SearchPathW(folders, wide, L".exe", KF_WINDOWS_PATH_LENGTH, path, NULL);
}

/* Windows closes the job when this process ends, however that happens. */
static HANDLE job_of_children(void) {
    static HANDLE job;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    if (!job && (job = CreateJobObjectW(NULL, NULL)))
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return job;
}

/* Under the lock, so that no child inherits the pipe of another and keeps it open. */
static HANDLE create_process(const wchar_t *program, wchar_t *line, HANDLE const streams[3]) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    HANDLE nowhere = CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                 NULL, OPEN_EXISTING, 0, NULL);
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    HANDLE *const inherited[] = {&start.hStdInput, &start.hStdOutput, &start.hStdError};
    for (DWORD i = 0; i < 3; i++) {
        /* A child that is stuck must not hold the pipes of this command's caller. */
        SetHandleInformation(GetStdHandle(STD_INPUT_HANDLE - i), HANDLE_FLAG_INHERIT, 0);
        DuplicateHandle(GetCurrentProcess(), streams[i] ? streams[i] : nowhere, GetCurrentProcess(),
                        inherited[i], 0, TRUE, DUPLICATE_SAME_ACCESS);
    }
    PROCESS_INFORMATION made = {0};
    if (CreateProcessW(program, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &start, &made)) {
        AssignProcessToJobObject(job_of_children(), made.hProcess);
        ResumeThread(made.hThread);
        CloseHandle(made.hThread);
    } else {
        kf_posix_fail();
    }
    for (size_t i = 0; i < 3; i++)
        CloseHandle(*inherited[i]);
    CloseHandle(nowhere);
    pthread_mutex_unlock(&lock);
    return made.hProcess;
}

void *kf_start_program(const char *const *arguments, void *const streams[3]) {
    kf_text text = {0};
    for (size_t i = 0; arguments[i]; i++)
        add_quoted(&text, arguments[i]);
    wchar_t program[KF_WINDOWS_PATH_LENGTH];
    wchar_t line[KF_WINDOWS_PATH_LENGTH];
    const bool ready = MultiByteToWideChar(CP_UTF8, 0, text.data, -1, line, KF_WINDOWS_PATH_LENGTH) &&
                       find_program(arguments[0], program);
    if (!ready)
        kf_posix_fail();
    kf_text_free(&text);
    return ready ? create_process(program, line, streams) : NULL;
}

static kf_status start_piped(const char *const *arguments, bool with_errors, int input,
                             kf_running_program *program, kf_error *error) {
    HANDLE reading;
    HANDLE writing;
    if (!CreatePipe(&reading, &writing, NULL, 0))
        return KF_FAIL(error, KF_ERROR_IO, "cannot make a pipe to run %s", arguments[0]);
    HANDLE process =
        kf_start_program(arguments, (HANDLE[]){input < 0 ? NULL : (HANDLE)_get_osfhandle(input), writing,
                                               with_errors ? writing : GetStdHandle(STD_ERROR_HANDLE)});
    const int cause = errno;
    CloseHandle(writing);
    *program = (kf_running_program){(intptr_t)process, _open_osfhandle((intptr_t)reading, O_RDONLY)};
    if (process)
        return KF_OK;
    close(program->output);
    return KF_FAIL(error, KF_ERROR_IO, "cannot run %s: %s", arguments[0], strerror(cause));
}

kf_status kf_program_start(const char *const *arguments, int input, kf_running_program *program,
                           kf_error *error) {
    return start_piped(arguments, false, input, program, error);
}

int kf_program_finish(kf_running_program *program) {
    DWORD status = 0;
    close(program->output);
    WaitForSingleObject((HANDLE)program->process, INFINITE);
    GetExitCodeProcess((HANDLE)program->process, &status);
    CloseHandle((HANDLE)program->process);
    return (int)status;
}

kf_status kf_run_program(const char *const *arguments, bool with_errors, kf_text *output, int *exit_status,
                         kf_error *error) {
    kf_running_program program;
    KF_TRY(start_piped(arguments, with_errors, -1, &program, error));
    char piece[4096];
    for (ssize_t got; output->size < KF_MIB && (got = read(program.output, piece, sizeof piece)) > 0;)
        kf_text_add_bytes(output, piece, (size_t)got);
    const int status = kf_program_finish(&program);
    if (exit_status)
        *exit_status = status;
    return KF_OK;
}

char *kf_own_program(char path[PATH_MAX]) {
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    char text[PATH_MAX];
    if (!GetModuleFileNameW(NULL, wide, KF_WINDOWS_PATH_LENGTH))
        return NULL;
    kf_windows_to_utf8(wide, text, sizeof text);
    return realpath(text, path);
}

#endif
