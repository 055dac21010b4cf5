#include "lib/records/json/scan.h"

#include "lib/records/reader.h"
#include "lib/records/slurm.h"

#include <string.h>

enum {
    REPLACEMENT = 0xfffd
};

static void scan_fail(JsonScanner *scan, const char *what) {
    if (!scan->error)
        error_set(&scan->error, ERROR_INVALID, "bad_json",
                  "in line %" G_GINT64_FORMAT " its JSON %s: export it again", scan->line, what);
    scan->at = scan->end;
}

static bool refill(JsonScanner *scan) {
    if (scan->error)
        return false;
    Substring block = input_block(scan->input);
    scan->at = block.at;
    scan->end = block.at + block.length;
    return block.length > 0;
}

/* The input has no NUL bytes, so 0 means its end. */
static inline char current(JsonScanner *scan) {
    return scan->at < scan->end || refill(scan) ? *scan->at : '\0';
}

static inline char take(JsonScanner *scan) {
    char byte = current(scan);
    if (byte)
        scan->at++;
    else
        scan_fail(scan, "breaks off");
    return byte;
}

static inline char skip_spaces(JsonScanner *scan) {
    char byte;
    for (; (byte = current(scan)) == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; scan->at++)
        scan->line += byte == '\n';
    return byte;
}

/* No JSON value begins with s, so inside a reply that can only be a line of sacct's log. */
char scan_peek(JsonScanner *scan) {
    char byte;
    while ((byte = skip_spaces(scan)) == 's' && scan->depth > 0) {
        ScanText line;
        scan_line(scan, &line);
        if (!sacct_is_log_line(line.s, strlen(line.s)) || sacct_is_error_line(line.s, strlen(line.s)))
            scan_fail(scan, "is malformed");
    }
    return byte;
}

static bool expect(JsonScanner *scan, char wanted) {
    scan_peek(scan);
    if (take(scan) != wanted)
        scan_fail(scan, "is malformed");
    return !scan->error;
}

static gunichar take_hex(JsonScanner *scan) {
    gunichar code = 0;
    for (int i = 0; i < 4; i++) {
        int digit = g_ascii_xdigit_value(take(scan));
        if (digit < 0)
            scan_fail(scan, "has a malformed \\u escape");
        code = code << 4 | (gunichar)MAX(digit, 0);
    }
    return code;
}

static gunichar take_escape(JsonScanner *scan) {
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    char letter = take(scan);
    if (letter == 'u')
        return take_hex(scan);
    const char *known = strchr(letters, letter);
    return known ? (gunichar)meanings[known - letters] : (guchar)letter;
}

/* Writes the character of an escape, and gives its length. `high` holds the first half of a surrogate pair.
 */
static size_t unescape(JsonScanner *scan, gunichar *high, char *bytes) {
    gunichar code = take_escape(scan), first = *high;
    *high = code >= 0xd800 && code < 0xdc00 ? code : 0;
    if (*high)
        return 0;
    if (code >= 0xdc00 && code < 0xe000)
        code = first ? 0x10000 + ((first - 0xd800) << 10) + (code - 0xdc00) : REPLACEMENT;
    return (size_t)g_unichar_to_utf8(code ? code : INPUT_NUL, bytes);
}

static void append(ScanText *text, size_t *length, const char *bytes, size_t count) {
    count = MIN(count, SCAN_TEXT_BYTES_MAX - *length);
    memcpy(text->s + *length, bytes, count);
    *length += count;
}

static void take_string(JsonScanner *scan, ScanText *text) {
    size_t length = 0;
    gunichar high = 0;
    expect(scan, '"');
    while (current(scan)) {
        const char *from = scan->at;
        while (scan->at < scan->end && *scan->at != '"' && *scan->at != '\\')
            scan->at++;
        append(text, &length, from, (size_t)(scan->at - from));
        if (scan->at == scan->end)
            continue;
        if (*scan->at == '"')
            break;
        char bytes[6];
        scan->at++;
        append(text, &length, bytes, unescape(scan, &high, bytes));
    }
    take(scan);
    text->s[length] = '\0';
}

static void take_word(JsonScanner *scan, ScanText *text) {
    size_t length = 0;
    for (char byte; g_ascii_isalnum(byte = current(scan)) || byte == '-' || byte == '+' || byte == '.';
         scan->at++)
        append(text, &length, &byte, 1);
    text->s[length] = '\0';
    if (length == 0)
        scan_fail(scan, current(scan) ? "is malformed" : "breaks off");
}

bool scan_enter(JsonScanner *scan, char bracket) {
    if (scan_peek(scan) != bracket) {
        scan_skip(scan);
        return false;
    }
    scan->at++;
    scan->wants_comma = false;
    if (++scan->depth > READER_JSON_DEPTH_MAX)
        scan_fail(scan, "is nested too deeply for a reply from Slurm");
    return !scan->error;
}

static bool advance(JsonScanner *scan, char closing) {
    bool wants_comma = scan->wants_comma;
    scan->wants_comma = true;
    if (scan_peek(scan) == closing) {
        scan->at++;
        scan->depth--;
        return false;
    }
    return wants_comma ? expect(scan, ',') : !scan->error;
}

bool scan_member(JsonScanner *scan, ScanText *key) {
    if (!advance(scan, '}'))
        return false;
    take_string(scan, key);
    return expect(scan, ':');
}

bool scan_item(JsonScanner *scan) {
    return advance(scan, ']');
}

bool scan_text(JsonScanner *scan, ScanText *text) {
    char first = scan_peek(scan);
    if (first == '"') {
        take_string(scan, text);
    } else if (first == '{' || first == '[') {
        scan_enter(scan, first);
        while (first == '{' ? scan_member(scan, text) : scan_item(scan))
            scan_text(scan, text);
        *text->s = '\0';
    } else {
        take_word(scan, text);
    }
    return first == '"';
}

void scan_skip(JsonScanner *scan) {
    ScanText unused;
    scan_text(scan, &unused);
}

void scan_line(JsonScanner *scan, ScanText *text) {
    size_t length = 0;
    for (char byte; (byte = current(scan)) && byte != '\n' && byte != '\r'; scan->at++)
        append(text, &length, &byte, 1);
    text->s[length] = '\0';
    if (current(scan) == '\r') {
        scan->at++;
        scan->line += current(scan) != '\n';
    }
}
