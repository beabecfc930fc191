#include "screen/terminal.h"

#include "cli/fallback_terminfo.h"
#include "screen/paint.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 10, SIGNAL_STACK_BYTES = 64 * 1024 };

static const int ending_signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

static struct {
    SCREEN *screen;
    struct termios modes;
    char restore_sequence[256]; // the escape sequence that undoes our settings, ready for a signal handler
    sigset_t mask;              // as it was before
    struct sigaction fatal_before[NSIG];
    volatile sig_atomic_t end_signal;
} terminal;

static void ending_signal_record(int number) {
    terminal.end_signal = number;
}

void terminal_restore(void) {
    if (terminal.screen && write(STDOUT_FILENO, terminal.restore_sequence, strlen(terminal.restore_sequence)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
}

// The signal is blocked until this returns, and then does what it would have done without us.
static void crash_restore(int number) {
    terminal_restore();
    sigaction(number, &terminal.fatal_before[number], NULL);
    raise(number);
}

static void restore_sequence_prepare(bool mouse) {
    static const char *const capabilities[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    g_strlcpy(terminal.restore_sequence, mouse ? "\033[?1006;1000l" : "", sizeof terminal.restore_sequence);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        g_strlcat(terminal.restore_sequence, tigetstr(capabilities[i]) ?: "", sizeof terminal.restore_sequence);
}

static void signals_catch(void) {
    static char stack[SIGNAL_STACK_BYTES];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = crash_restore, .sa_flags = SA_ONSTACK},
                  &terminal.fatal_before[fatal_signals[i]]);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGWINCH);
    sigaddset(&awaited, SIGTSTP);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        sigaddset(&awaited, ending_signals[i]);
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = ending_signal_record}, NULL);
    }
    pthread_sigmask(SIG_BLOCK, &awaited, &terminal.mask);
}

// Terminals send these sequences whatever their terminfo entry says, as do tmux and screen.
static void common_keys_define(void) {
    static const struct {
        const char *sequence;
        int key;
    } keys[] = {{"\033[A", KEY_UP},   {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT},  {"\033[D", KEY_LEFT},
                {"\033[H", KEY_HOME}, {"\033OH", KEY_HOME}, {"\033[1~", KEY_HOME},  {"\033[F", KEY_END},
                {"\033OF", KEY_END},  {"\033[4~", KEY_END}, {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!key_defined(keys[i].sequence))
            define_key(keys[i].sequence, keys[i].key);
}

bool terminal_is_present(void) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

bool terminal_open(const TerminalOptions *options, GError **error) {
    setlocale(LC_CTYPE, "");
    tcgetattr(STDIN_FILENO, &terminal.modes);
    terminal.screen = newterm(NULL, stdout, stdin);
    if (!terminal.screen) {
        g_setenv("TERMINFO", FALLBACK_TERMINFO, TRUE);
        terminal.screen = newterm("oopscope", stdout, stdin);
    }
    if (!terminal.screen || !tigetstr("cup")) {
        terminal_close();
        return fail(error, ERROR_FAILED,
                    "this terminal (TERM=%s) cannot move its cursor; see `oopscope --help` for commands",
                    g_getenv("TERM") ?: "");
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    if (!g_getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    common_keys_define();
    mouseinterval(0);
    restore_sequence_prepare(!options->no_mouse &&
                             mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL));
    paint_prepare(!options->ascii && g_get_charset(NULL));
    signals_catch();
    return true;
}

void terminal_close(void) {
    if (!terminal.screen)
        return;
    endwin();
    delscreen(g_steal_pointer(&terminal.screen));
    terminal.restore_sequence[0] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        signal(ending_signals[i], SIG_DFL);
    signal(SIGTSTP, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &terminal.mask, NULL);
}

bool terminal_wait(int descriptor, int64_t timeout_us) {
    struct pollfd watched[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = descriptor, .events = POLLIN}};
    struct timespec timeout = {timeout_us / G_USEC_PER_SEC, timeout_us % G_USEC_PER_SEC * 1000};
    ppoll(watched, G_N_ELEMENTS(watched), &timeout, &terminal.mask);
    return !terminal.end_signal && !(watched[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

int terminal_end_signal(void) {
    return terminal.end_signal;
}

static const char *mouse_read(KeyPress *key) {
    MEVENT event;
    if (getmouse(&event) != OK)
        return "";
    key->x = event.x;
    key->y = event.y;
    return event.bstate & BUTTON1_PRESSED   ? "Click"
           : event.bstate & BUTTON4_PRESSED ? "WheelUp"
           : event.bstate & BUTTON5_PRESSED ? "WheelDown"
                                            : "";
}

static const char *key_code_name(wint_t code, bool is_function) {
    static const struct {
        wint_t code;
        bool is_function;
        const char *name;
    } names[] = {
        {KEY_UP, true, "Up"},       {KEY_DOWN, true, "Down"},   {KEY_LEFT, true, "Left"},
        {KEY_RIGHT, true, "Right"}, {KEY_PPAGE, true, "PgUp"},  {KEY_NPAGE, true, "PgDn"},
        {KEY_HOME, true, "Home"},   {KEY_END, true, "End"},     {KEY_BTAB, true, "Shift-Tab"},
        {KEY_ENTER, true, "Enter"}, {'\r', false, "Enter"},     {'\n', false, "Enter"},
        {'\t', false, "Tab"},       {'\033', false, "Esc"},     {' ', false, "Space"},
        {'\b', false, "Backspace"}, {0x7f, false, "Backspace"}, {KEY_BACKSPACE, true, "Backspace"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].code == code && names[i].is_function == is_function)
            return names[i].name;
    return NULL;
}

bool terminal_read(KeyPress *key) {
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return false;
    *key = (KeyPress){0};
    bool is_function = kind == KEY_CODE_YES;
    const char *name = is_function && code == KEY_MOUSE ? mouse_read(key) : key_code_name(code, is_function);
    if (name)
        g_strlcpy(key->name, name, sizeof key->name);
    else if (is_function && code > KEY_F0 && code <= KEY_F(12))
        g_snprintf(key->name, sizeof key->name, "F%u", code - KEY_F0);
    else if (!is_function && code < ' ')
        g_snprintf(key->name, sizeof key->name, "^%c", code + '@');
    else if (!is_function)
        g_unichar_to_utf8(code, key->name);
    return true;
}

void terminal_repaint(void) {
    clearok(curscr, TRUE);
}
