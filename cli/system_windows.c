/* windows.manifest makes UTF-8 the encoding of the arguments and the environment. */
#include "system.h"

#ifdef _WIN32

#include "child_requests.h"
#include "posix/system_calls.h"

#include <locale.h>

static UINT earlier_code_page;

static void restore_console(void) {
    SetConsoleOutputCP(earlier_code_page);
}

void prepare_process(int argc, char **argv) {
    setlocale(LC_CTYPE, ".UTF8"); /* libarchive gives names in this encoding */
    _setmode(STDOUT_FILENO, O_BINARY);
    _setmode(STDERR_FILENO, O_BINARY);
    if (!isatty(STDIN_FILENO)) /* Ctrl+Z ends typed input only in text mode */
        _setmode(STDIN_FILENO, O_BINARY);
    if (argc == 2 && strcmp(argv[1], CHILD_ARGUMENT) == 0)
        serve_child_request();
    for (int i = 1; i < argc; i++)
        kf_posix_slashes(argv[i]);
    /* This is the C library's copy, which other programs do not get. */
    for (char **variable = environ; *variable; variable++)
        kf_posix_slashes(*variable);
    if ((earlier_code_page = GetConsoleOutputCP()) && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

void restore_process(void) {
}

bool read_terminal_width(unsigned short *columns) {
    HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode;
    if (!GetConsoleScreenBufferInfo(output, &screen) || !GetConsoleMode(output, &mode))
        return false;
    *columns = (unsigned short)(screen.srWindow.Right - screen.srWindow.Left + 1);
    return SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

const char *read_host_name(char name[HOST_NAME_SIZE]) {
    DWORD size = HOST_NAME_SIZE;
    if (!GetComputerNameExA(ComputerNameDnsHostname, name, &size))
        *name = '\0';
    return name;
}

#endif
